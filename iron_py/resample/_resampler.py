"""What all resamplers do: find the bumps, draw rows from each, and put the table together."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin

from .._base.alignment import refuse_reordered
from .._base.input import finite_target
from .._base.options import choice, flag, number, whole_number
from .._base.types import Data, Features, Floats, Numbers
from .._base.warning import warn
from .._relevance.control import Function, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from .._relevance.points import phi_range
from ._bumps import Bump, CPerc, Rows, rows_of
from ._columns import Carry, Columns, take_apart
from ._rows import NewRows, Sample

#: A control or a function, rows of control points, or None for UBL's own.
Rel: TypeAlias = Relevance | Data | Literal["auto"] | None
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
#: Makes a row for each of a bump's seeds.
Maker: TypeAlias = Callable[[Sample, Rows, np.random.Generator], NewRows]
#: Which rows are kept, the repeats, each growing bump's rows with its seeds, and the bumps.
Drawn: TypeAlias = tuple[NDArray[np.bool_], Rows, list[tuple[Rows, Rows]], list[Bump]]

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
class Resampler(OneToOneFeatureMixin, BaseEstimator):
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
    carry
        Columns, by name or position, that a new row copies from its seed, and that distances
        leave out: ids, groups or weights. A mask is refused.
    as_ubl
        Make rows as UBL does: each label is drawn apart, and numbers become floats that may leave
        their column's range. Lists come back as arrays.

    Attributes
    ----------
    ph_, bumps_
        The relevance function, and each `Bump`.
    is_new_, sample_indices_
        For each row returned: whether it is made or repeated, and the position of its source.
    n_features_in_, feature_names_in_
        The number of columns, and their names if all are text.

    References
    ----------
    Branco, Torgo and Ribeiro (2019), "Pre-processing approaches for imbalanced distributions in
    regression".
    """

    rel: Rel = None
    thr_rel: float = 0.5
    c_perc: CPerc = "balance"
    random_state: Seed = field(default=None, kw_only=True)
    carry: Carry = field(default=None, kw_only=True)
    as_ubl: bool = field(default=False, kw_only=True)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Resamplers that were stored before there was a choice go on making UBL's rows.
        super().__setstate__({"carry": None, "as_ubl": True} | state)

    def _changes(self, sizes: list[int], rare: list[bool]) -> list[Change]:
        raise NotImplementedError

    def _maker(self, X: Columns) -> Maker | None:
        return None

    def fit(self, X: Features, y: Data) -> Self:
        """Set the attributes as `fit_resample` does, and discard the rows.

        Parameters
        ----------
        X, y
            The features and the target.

        Returns
        -------
        self
        """
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Features, y: Data) -> tuple[Any, Any]:
        """Resample the rows.

        Parameters
        ----------
        X
            The features: an array, or a pandas, Polars or Arrow data frame. Resamplers that only
            copy also take sparse matrices, and arrays of any number of dimensions.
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
        rng, as_ubl = _generator(self.random_state), flag(self.as_ubl, "as_ubl")
        # In an array of objects, each cell of a list keeps its own type.
        X_listed, y_listed = (isinstance(given, list) and not as_ubl for given in (X, y))
        features = take_apart(np.array(X, object) if X_listed else X, "X", self.carry)
        column = take_apart(np.array(y, object) if y_listed else y, "y")
        if features.rows != len(target) or not features.names:
            raise ValueError(
                f"X has {features.rows} rows of {len(features.names)} features, and y has "
                f"{len(target)} rows. Pass a row of features for each target."
            )
        make, ph = self._maker(features), _control(self.rel, target)
        kept, repeats, seeded, bumps = self._draw(target, ph, features.cells, rng)
        sources = np.concatenate([np.flatnonzero(kept), repeats, *(b[s] for b, s in seeded)])
        if make:
            if column.labels:
                raise ValueError("y holds flags, between which no row can be made. Pass numbers.")
            numbers, donors, made = _make(make, features, target, seeded, rng, as_ubl)
            X_new = features.made(sources, numbers, donors, as_ubl)
            y_new = column.made(sources, made[:, None], donors[:, :0], as_ubl)
        else:
            X_new, y_new = features.copied(sources), column.copied(sources)
        self.ph_, self.bumps_, self.sample_indices_ = ph, bumps, sources
        self.is_new_ = np.ones(len(sources), bool)
        self.is_new_[: np.count_nonzero(kept)] = False
        self.n_features_in_ = len(features.names)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in features.names):
            self.feature_names_in_ = np.array(features.names, dtype=object)
        return X_new.tolist() if X_listed else X_new, y_new.tolist() if y_listed else y_new

    def _draw(self, y: Numbers, ph: Function, features: int, rng: np.random.Generator) -> Drawn:
        # Sorting values is far quicker than sorting rows, which only bumps that change need.
        ascending = np.sort(y)
        relevance, wide = phi(ascending, ph), y.astype(np.float64, copy=False)
        is_rare = relevance >= number(self.thr_rel, "thr_rel", 0, 1)
        refuse_one_kind(is_rare, relevance)
        edges = [0, *(np.flatnonzero(is_rare[1:] != is_rare[:-1]) + 1).tolist(), len(y)]
        changes = self._changes([b - a for a, b in pairwise(edges)], is_rare[edges[:-1]].tolist())

        bumps = []
        for (start, stop), change in zip(pairwise(edges), changes, strict=True):
            low, high, size = float(ascending[start]), float(ascending[stop - 1]), stop - start
            after = change.stays * size + change.drawn
            bumps.append(Bump(low, high, is_rare.item(start), size, after))
        refuse_size(len(y), sum(bump.after for bump in bumps), features)

        kept, repeats, seeded = np.ones(len(y), bool), [np.empty(0, np.intp)], []
        for bump, start, change in zip(bumps, edges, changes, strict=False):
            if change.stays and not change.drawn:
                continue
            rows, own = rows_of(wide, bump), relevance[start : start + bump.before]
            if change.seeds and len(rows) > 1:
                each, rest = divmod(change.drawn, len(rows))
                more = rng.choice(len(rows), rest, replace=False)
                seeded.append((rows, np.r_[np.arange(len(rows)).repeat(each), more]))
                continue
            if change.seeds:
                warn(f"The bump at y = {bump.low:g} has one row, which is copied and not varied.")
            chances = shares(own) if change.by_relevance and own.max() > 0 else None
            drawn = rng.choice(rows, change.drawn, replace=change.replace, p=chances)
            kept[rows] = change.stays
            repeats.append(drawn if change.stays else keep_first(drawn, kept))
        narrow = np.int32 if len(y) < 2**31 else np.intp  # Narrow integers sort twice as fast.
        return kept, np.sort(np.concatenate(repeats, dtype=narrow)), seeded, bumps


def keep_first(drawn: Rows, kept: NDArray[np.bool_]) -> Rows:
    """Mark the drawn rows as kept, and return the draws that repeat a kept row."""
    drawn = np.sort(drawn)
    repeat = kept[drawn] | (np.diff(drawn, prepend=-1) == 0)
    kept[drawn] = True
    return drawn[repeat]


def _make(
    make: Maker,
    X: Columns,
    y: Numbers,
    seeded: list[tuple[Rows, Rows]],
    rng: np.random.Generator,
    as_ubl: bool,
) -> NewRows:
    """The new rows of all bumps, with their donors as rows of `X`."""
    donors = np.empty((0, len(X.labels)), np.intp)
    parts = [NewRows(np.empty((0, len(X.numeric))), donors, np.empty(0))]
    varies = np.ones(len(X.numeric), bool) if as_ubl else X.can_vary()
    for rows, seeds in seeded:
        bump = Sample(
            numbers=X.numbers(rows),
            codes=X.codes(rows),
            y=y[rows].astype(float),
            varies=varies,
            as_ubl=as_ubl,
        )
        new = make(bump, seeds, rng)
        parts.append(new._replace(donors=rows[new.donors]))
    return NewRows(*map(np.concatenate, zip(*parts, strict=True)))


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
