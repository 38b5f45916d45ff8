"""How many rows each bump is to have. The arithmetic is in UBL's order, to get UBL's sizes."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .._base.input import as_vector
from .._base.options import choice, flag, number
from .._base.types import Data
from ._bumps import FoundBump

#: A rule, or the factors by which bumps change, in ascending order of the target.
type CPerc = Literal["balance", "extreme"] | float | Sequence[float]

#: The most cells that resampling may add: 4 GB of float64.
MAX_NEW_CELLS = 500_000_000
#: Beside its features, a row takes a cell for its target and one in `sample_indices_`.
_OTHER_CELLS = 2

_RULES = ("balance", "extreme")
#: The decimals to which UBL rounds a bump's wanted size, when all bumps change.
_SIZE_DIGITS = 2
#: The decimals to which UBL rounds a ratio, when only the rare or only the normal bumps change.
_ONE_KIND_DIGITS = 5


class Change(NamedTuple):
    """What becomes of a bump. The defaults leave it as it is."""

    #: Whether its rows stay. The drawn rows are added to them, or else take their place.
    stays: bool = True
    #: How many rows are drawn from it, and whether a row may be drawn twice.
    drawn: int = 0
    replace: bool = True
    #: Whether the chance of being drawn is in proportion to relevance.
    by_relevance: bool = False
    #: Whether the drawn rows are seeds for new ones, spread evenly over the bump.
    seeds: bool = False

    def size_after(self, before: int) -> int:
        if self.stays:
            return before + self.drawn
        return self.drawn


def shrunk(ratio: float, size: int, *, repl: bool) -> Change:
    """Replace a bump of `size` rows by a sample of them."""
    return Change(stays=False, drawn=int(ratio * size), replace=repl)


def shrunk_or_grown(ratios: list[float], bumps: list[FoundBump], *, repl: bool) -> list[Change]:
    """Shrink each bump whose ratio is below 1, and grow the others, even if they are not rare."""
    repl = flag(repl, "repl")
    changes = []
    for ratio, bump in zip(ratios, bumps, strict=True):
        if ratio < 1:
            changes.append(shrunk(ratio, bump.size, repl=repl))
        else:
            added = new_rows(ratio, bump.size)
            changes.append(Change(drawn=added, seeds=added > 0))
    return changes


def new_rows(ratio: float, size: int) -> int:
    """How many rows a bump gains: each row seeds the same number, and some seed one more."""
    for_each_row = int(ratio - 1)
    fraction = ratio - 1 - for_each_row
    return size * for_each_row + int(size * fraction)


def ratios_of_all(c_perc: CPerc, bumps: list[FoundBump], *, digits: int) -> list[float]:
    """The ratio of each bump's new size to its old one, for methods that both shrink and grow.

    Under "extreme", the ratios are rounded to `digits` decimals, which UBL sets for each method.
    """
    sizes = [bump.size for bump in bumps]
    if not isinstance(c_perc, str):
        return _checked_ratios(c_perc, sizes, kind="bump", low=0)
    mean_size = round(sum(sizes) / len(sizes))
    if choice(c_perc, "c_perc", _RULES) == "balance":
        return [mean_size / size for size in sizes]
    return _inverting_ratios(sizes, mean_size, digits)


def _inverting_ratios(sizes: list[int], mean_size: int, digits: int) -> list[float]:
    """Ratios that make the sizes inversely proportional to what they are, and keep their total."""
    inverses = [mean_size * mean_size / size for size in sizes]
    scale = len(sizes) * mean_size / math.fsum(inverses)
    ratios = []
    for inverse, size in zip(inverses, sizes, strict=True):
        exact = _round_as_r(inverse * scale, _SIZE_DIGITS) / size
        rounded = _round_as_r(exact, digits)
        # A ratio that rounds to 0 is left unrounded, because UBL would delete that whole bump.
        ratios.append(exact if rounded == 0 else rounded)
    return ratios


def ratios_of_one_kind(c_perc: CPerc, bumps: list[FoundBump], *, rare: bool) -> dict[int, float]:
    """The ratio of each rare bump, or of each normal one, by its position among all bumps."""
    positions = [position for position, bump in enumerate(bumps) if bump.rare == rare]
    sizes = [bumps[position].size for position in positions]
    if isinstance(c_perc, str):
        other_sizes = [bump.size for bump in bumps if bump.rare != rare]
        ratios = _ratios_by_rule(c_perc, sizes, other_sizes)
    else:
        given = as_vector(c_perc, "c_perc").tolist()
        if len(given) == 1:
            given = given * len(sizes)
        if rare:
            ratios = _checked_ratios(given, sizes, kind="rare bump", low=1)
        else:
            ratios = _checked_ratios(given, sizes, kind="normal bump", low=0, high=1)
    return dict(zip(positions, ratios, strict=True))


def _ratios_by_rule(rule: str, sizes: list[int], other_sizes: list[int]) -> list[float]:
    """The ratios of the bumps of one kind, given the sizes of the bumps of the other kind."""
    if choice(rule, "c_perc", _RULES) == "balance":
        wanted = sum(other_sizes) / len(sizes)
        ratios = [wanted / size for size in sizes]
    else:
        mean_of_others = sum(other_sizes) / len(other_sizes)
        ratios = [mean_of_others**2 / size / size for size in sizes]
    return [_round_as_r(ratio, _ONE_KIND_DIGITS) for ratio in ratios]


def _checked_ratios(
    c_perc: Data, sizes: list[int], *, kind: str, low: float, high: float = math.inf
) -> list[float]:
    """The user's own ratios. There must be one for each bump, from `low` to `high`."""
    ratios = as_vector(c_perc, "c_perc").tolist()
    if len(ratios) != len(sizes):
        raise ValueError(
            f"c_perc needs a number for each {kind}, in ascending order of y. It has "
            f"{len(ratios)}, and y has {len(sizes)}, of {sizes} rows. Mend it, or pass 'balance'."
        )
    return [number(ratio, "Each number in c_perc", low, high) for ratio in ratios]


def _round_as_r(value: float, digits: int) -> float:
    """R's rounding: the nearer neighbour as float64 measures it, and on a tie the even one."""
    scale = 10**digits
    below = math.floor(value * scale)
    above = math.ceil(value * scale)
    gap_below = abs(below / scale - value)
    gap_above = abs(above / scale - value)
    if gap_below == gap_above:
        nearest = below if below % 2 == 0 else above
    else:
        nearest = below if gap_below < gap_above else above
    return nearest / scale


def refuse_size(*, before: int, after: int, cells_per_row: int) -> None:
    """Refuse a result that has no rows, or too many to hold."""
    if after == 0:
        raise ValueError("c_perc leaves no rows. Raise it.")
    new_cells = (after - before) * (cells_per_row + _OTHER_CELLS)
    if new_cells > MAX_NEW_CELLS:
        raise ValueError(
            f"Resampling would give {after:,} rows of {cells_per_row} features, and may add at "
            f"most {MAX_NEW_CELLS:,} cells. Ask for fewer, as with c_perc='balance'."
        )
