"""What all resamplers do: find the bumps, draw rows from each, and put the table together."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from .._base.alignment import refuse_reordered
from .._base.input import finite_target
from .._base.options import choice, number, whole_number
from .._base.types import Data, Features, Floats
from .._base.warning import warn
from .._relevance.control import Function, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from .._relevance.points import phi_range
from ._bumps import Bump, CPerc, Rows, split
from ._columns import Columns, take_apart
from ._rows import NewRows, Sample

#: A control or a function, rows of control points, or None for UBL's own.
Rel: TypeAlias = Relevance | Data | Literal["auto"] | None
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
#: Makes a row for each of a bump's seeds.
Maker: TypeAlias = Callable[[Sample, Rows, np.random.Generator], NewRows]

#: The most cells that resampling may add: 4 GB of float64.
MAX_NEW_CELLS = 500_000_000


class Change(NamedTuple):
    """What becomes of a bump."""

    #: Whether its rows stay. The drawn rows are added to them, or take their place.
    stays: bool = True
    drawn: int = 0
    replace: bool = True
    #: Whether the chance of being drawn is in proportion to relevance.
    by_relevance: bool = False
    #: Whether the drawn rows are seeds for new ones, spread evenly over the bump.
    seeds: bool = False


@dataclass(eq=False, repr=False)
class Resampler(BaseEstimator):
    """A resampler says how each bump changes, and how it makes new rows if it does.

    Parameters
    ----------
    rel
        The relevance function: a control, or rows of (value, relevance). By default it is UBL's,
        `phi_control(y, asym=False)`, fitted on the target that is being resampled.
    thr_rel
        A case is rare if its relevance is at least this.
    c_perc
        "balance" gives all bumps the same size, and "extreme" inverts their sizes. A list has a
        factor for each bump, in ascending order of the target.
    repl
        Shrink bumps by drawing with replacement.
    random_state
        Seeds the draws.

    Attributes
    ----------
    ph_, bumps_
        The relevance function, and each `Bump`.
    is_new_, sample_indices_
        For each row returned: whether it is made or repeated, and the position of its source.

    References
    ----------
    Branco, Torgo and Ribeiro (2019), "Pre-processing approaches for imbalanced distributions in
    regression".
    """

    rel: Rel = None
    thr_rel: float = 0.5
    c_perc: CPerc = "balance"
    random_state: Seed = field(default=None, kw_only=True)

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        raise NotImplementedError

    def _maker(self, X: Columns) -> Maker | None:
        return None

    def fit_resample(self, X: Features, y: Data) -> tuple[Any, Any]:
        """Resample the rows.

        Parameters
        ----------
        X
            The features: an array, or a pandas, Polars or Arrow data frame.
        y
            The target, with no value missing.

        Returns
        -------
        X, y
            Of the kinds that came in: first the rows that are kept, in their order, and then the
            new ones. A pandas index counts from 0.
        """
        refuse_reordered(X=X, y=y)
        target = finite_target(y, "y")
        features, column = take_apart(X, "X"), take_apart(y, "y")
        rng = _generator(self.random_state)
        if features.rows != len(target) or not features.names:
            raise ValueError(
                f"X has {features.rows} rows of {len(features.names)} features, and y has "
                f"{len(target)} rows. Pass a row of features for each target."
            )
        make, ph = self._maker(features), _control(self.rel, target)
        relevance, target = phi(target, ph), target.astype(np.float64, copy=False)
        copies, seeded, bumps = self._draw(target, relevance, len(features.names), rng)

        copies = np.sort(copies)
        repeat = np.diff(copies, prepend=-1) == 0
        sources = np.concatenate([copies[~repeat], copies[repeat], *(b[s] for b, s in seeded)])
        if make:
            if column.labels:
                raise ValueError("y holds flags, between which no row can be made. Pass numbers.")
            numbers, donors, targets = _make(make, features, target, seeded, rng)
            result = features.made(sources, numbers, donors), column.made(sources, targets)
        else:
            result = features.copied(sources), column.copied(sources)
        self.ph_, self.bumps_, self.sample_indices_ = ph, bumps, sources
        self.is_new_ = np.arange(len(sources)) >= np.count_nonzero(~repeat)
        return result

    def _draw(
        self, y: Floats, relevance: Floats, features: int, rng: np.random.Generator
    ) -> tuple[Rows, list[tuple[Rows, Rows]], list[Bump]]:
        """The rows to copy; each growing bump's rows, with its seeds among them; and the bumps."""
        is_rare = relevance >= number(self.thr_rel, "thr_rel", 0, 1)
        refuse_one_kind(is_rare, relevance)
        members = split(y, is_rare)
        rare = [bool(is_rare[rows[0]]) for rows in members]
        changes = self._changes(list(map(len, members)), rare)
        bumps = [
            Bump(y.item(rows[0]), y.item(rows[-1]), kind, len(rows), c.stays * len(rows) + c.drawn)
            for rows, kind, c in zip(members, rare, changes, strict=True)
        ]
        refuse_size(len(y), sum(bump.after for bump in bumps), features)

        copies, seeded = [], []
        for rows, change in zip(members, changes, strict=True):
            if change.stays:
                copies.append(rows)
            if change.seeds and len(rows) > 1:
                each, rest = divmod(change.drawn, len(rows))
                more = rng.choice(len(rows), rest, replace=False)
                seeded.append((rows, np.r_[np.arange(len(rows)).repeat(each), more]))
                continue
            if change.seeds:
                warn(f"The bump at y = {y[rows[0]]:g} has one row, which is copied and not varied.")
            weighted = change.by_relevance and relevance[rows].max() > 0
            chances = shares(relevance[rows]) if weighted else None
            copies.append(rng.choice(rows, change.drawn, replace=change.replace, p=chances))
        return np.concatenate(copies), seeded, bumps


def _make(
    make: Maker, X: Columns, y: Floats, seeded: list[tuple[Rows, Rows]], rng: np.random.Generator
) -> tuple[Floats, Rows, Floats]:
    """The new rows of all bumps: their numbers, the rows that give their labels, their targets."""
    parts = [(np.empty((0, len(X.numeric))), np.empty((0, len(X.labels)), np.intp), np.empty(0))]
    for rows, seeds in seeded:
        new = make(Sample(X.numbers(rows), X.codes(rows), y[rows]), seeds, rng)
        parts.append((new.numbers, rows[new.donors], new.y))
    numbers, donors, targets = map(np.concatenate, zip(*parts, strict=True))
    return numbers, donors, targets[:, None]


def _control(rel: Rel, y: Floats) -> Function:
    if rel is None or (isinstance(rel, str) and choice(rel, "rel", [None, "auto"])):
        with warnings.catch_warnings():
            # A target without outliers has no rare bump, so it gets an error of its own later.
            warnings.filterwarnings("ignore", "y has no outliers")
            return phi_control(y, asym=False)
    if callable(rel) or isinstance(rel, Mapping):
        return as_relevance(rel, "rel")
    return phi_range(None, cast(Data, rel))


def _generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    elif not isinstance(seed, np.random.Generator | None):
        seed = whole_number(seed, "random_state", 0)
    return np.random.default_rng(seed)


def shares(weights: Floats) -> Floats:
    weights = weights.clip(0, None)  # With as_iron=True, relevance may lie outside [0, 1].
    return weights / weights.sum()


def refuse_one_kind(is_rare: NDArray[np.bool_], relevance: Floats) -> None:
    if is_rare.all() or not is_rare.any():
        raise ValueError(
            f"y has no {'normal' if is_rare.any() else 'rare'} bump, as its relevance runs from "
            f"{relevance.min():.3g} to {relevance.max():.3g}. Move thr_rel, or pass another rel, "
            "such as phi_control(y, coef=1) or your own points."
        )


def refuse_size(before: int, after: int, features: int) -> None:
    if not after:
        raise ValueError("c_perc leaves no rows. Raise it.")
    # Each row takes two cells beside its features: its target and its entry in `sample_indices_`.
    if (after - before) * (features + 2) > MAX_NEW_CELLS:
        raise ValueError(
            f"Resampling would give {after:,} rows of {features} features, and may add at most "
            f"{MAX_NEW_CELLS:,} cells. Ask for fewer, as with c_perc='balance'."
        )
