"""Drawing the rows that are kept, those that are repeated, and those that seed new ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats, Numbers
from .._base.warning import warn
from ._bumps import Bump, FoundBump, Rows
from ._sizes import Change, refuse_size


class Growth(NamedTuple):
    """A bump that gets new rows."""

    #: The bump's rows in the table.
    rows: Rows
    #: The seed of each new row, as a position in `rows`.
    seeds: Rows


class Draw(NamedTuple):
    """Where the rows of a resampled table come from."""

    #: For each row of the input, whether it stays.
    kept: NDArray[np.bool_]
    #: The rows that are added as they are, once for each copy.
    repeats: Rows
    growths: list[Growth]
    bumps: list[Bump]

    def sources(self) -> Rows:
        """The input row behind each row of the result: kept rows, then repeats, then seeds."""
        parts = [np.flatnonzero(self.kept), self.repeats]
        for growth in self.growths:
            parts.append(growth.rows[growth.seeds])
        return np.concatenate(parts)


def draw_from_bumps(
    y: Numbers,
    bumps: list[FoundBump],
    changes: list[Change],
    rng: np.random.Generator,
    *,
    cells_per_row: int,
) -> Draw:
    """Carry out each bump's change."""
    resized = []
    for bump, change in zip(bumps, changes, strict=True):
        resized.append(bump.resized(change.size_after(bump.size)))
    total = sum(bump.after for bump in resized)
    refuse_size(before=len(y), after=total, cells_per_row=cells_per_row)

    kept = np.ones(len(y), bool)
    repeats = [np.empty(0, np.intp)]
    growths = []
    for bump, change in zip(bumps, changes, strict=True):
        if change.stays and change.drawn == 0:
            continue
        rows = bump.rows(y)
        if change.seeds and bump.size > 1:
            growths.append(Growth(rows, _even_seeds(bump.size, change.drawn, rng)))
            continue
        if change.seeds:
            warn(f"The bump at y = {bump.low:g} has one row, which is copied and not varied.")
        drawn = rng.choice(rows, change.drawn, replace=change.replace, p=_chances(bump, change))
        if change.stays:
            repeats.append(drawn)
        else:
            kept[rows] = False
            repeats.append(_keep_first_draws(drawn, kept))
    return Draw(kept=kept, repeats=np.sort(np.concatenate(repeats)), growths=growths, bumps=resized)


def draw_by_relevance(
    relevance: Floats, rng: np.random.Generator, *, copies: int, drops: int
) -> Draw:
    """Without bumps: draw rows to drop for their lack of relevance, and rows to copy for it."""
    size = len(relevance)
    kept = np.ones(size, bool)
    dropped = rng.choice(size, drops, p=_in_proportion(1 - relevance))
    kept[dropped] = False
    copied = rng.choice(size, copies, p=_in_proportion(relevance))
    repeats = _keep_first_draws(copied, kept)
    return Draw(kept=kept, repeats=repeats, growths=[], bumps=[])


def _even_seeds(size: int, count: int, rng: np.random.Generator) -> Rows:
    """`count` seeds among `size` rows: each row equally often, and the remainder at random."""
    for_each_row, remainder = divmod(count, size)
    regular = np.arange(size).repeat(for_each_row)
    extra = rng.choice(size, remainder, replace=False)
    return np.concatenate([regular, extra])


def _chances(bump: FoundBump, change: Change) -> Floats | None:
    """The chance that each row of a bump is drawn, or None if all have the same."""
    if change.by_relevance and bump.relevance.max() > 0:
        return _in_proportion(bump.relevance)
    return None


def _in_proportion(weights: Floats) -> Floats:
    """Chances that are in proportion to `weights`."""
    # With as_iron=True, relevance may lie outside [0, 1], and so a weight may be negative.
    weights = weights.clip(0, None)
    return weights / weights.sum()


def _keep_first_draws(drawn: Rows, kept: NDArray[np.bool_]) -> Rows:
    """Mark the drawn rows in `kept`, and return the draws that repeat a row that is there."""
    drawn = np.sort(drawn)
    same_as_previous = np.diff(drawn, prepend=-1) == 0
    is_repeat = kept[drawn] | same_as_previous
    kept[drawn] = True
    return drawn[is_repeat]
