"""What all resamplers do: find the bumps, draw rows from each, and put the table together."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin

from .._base.alignment import refuse_reordered
from .._base.input import as_floats, finite_target
from .._base.options import choice, flag, whole_number
from .._base.types import Data, Features, Floats, Numbers
from .._base.warning import warn
from .._relevance.control import Function, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.points import phi_range
from ._bumps import FoundBump, Rows, find_bumps
from ._carry import Carry
from ._columns import SourceTable
from ._draws import Draw, draw_from_bumps
from ._rows import Maker, NewRows, make_rows
from ._sizes import Change, CPerc
from ._tables import take_apart

#: A control or a function, rows of control points, or None for UBL's own.
type Rel = Relevance | Data | Literal["auto"] | None
type Seed = int | np.random.Generator | np.random.RandomState | None

#: A `RandomState` gives a seed below this, which is the most that it can draw on every system.
_MAX_SEED = 2**31 - 1


@dataclass(eq=False, repr=False)
class Resampler(OneToOneFeatureMixin, BaseEstimator):
    """A resampler says how each bump changes, and how it makes new rows if it does.

    Parameters
    ----------
    rel
        The relevance function: a control, your own function of `y`, or rows of (value, relevance).
        By default it is UBL's, `phi_control(y, asym=False)`, fitted on the target that is being
        resampled.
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

    def _changes(self, bumps: list[FoundBump]) -> list[Change]:
        """What becomes of each bump. Every resampler has its own answer."""
        raise NotImplementedError

    def _maker(self, X: SourceTable) -> Maker | None:
        """The function that makes new rows, or None for a resampler that only copies."""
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
        rng = _generator(self.random_state)
        as_ubl = flag(self.as_ubl, "as_ubl")
        # A list is resampled as an array of objects, in which each cell keeps its own type.
        X_stays_list = isinstance(X, list) and not as_ubl
        y_stays_list = isinstance(y, list) and not as_ubl
        X_table = take_apart(np.array(X, object) if X_stays_list else X, "X", self.carry)
        y_table = take_apart(np.array(y, object) if y_stays_list else y, "y")
        _refuse_shapes(X_table, len(target))

        X_new, y_new = self._resample(X_table, y_table, target, rng, as_ubl=as_ubl)
        if X_stays_list:
            X_new = X_new.tolist()
        if y_stays_list:
            y_new = y_new.tolist()
        return X_new, y_new

    def _resample(
        self,
        X: SourceTable,
        y: SourceTable,
        target: Numbers,
        rng: np.random.Generator,
        *,
        as_ubl: bool,
    ) -> tuple[Any, Any]:
        """The new features and the new target. `target` holds the values of `y` as numbers."""
        maker = self._maker(X)
        ph = _relevance_function(self.rel, target)
        draw = self._draw(target, ph, rng, cells_per_row=X.cells_per_row)
        sources = draw.sources()
        if maker is None:
            resampled = (X.copied(sources), y.copied(sources))
        else:
            if y.labels:
                raise ValueError("y holds flags, between which no row can be made. Pass numbers.")
            new = make_rows(maker, X, target, draw.growths, rng, as_ubl=as_ubl)
            resampled = _with_new_rows(X, y, sources, new, as_ubl=as_ubl)
        self._set_attributes(ph, draw, sources, X.names)
        return resampled

    def _draw(
        self, y: Numbers, ph: Function, rng: np.random.Generator, *, cells_per_row: int
    ) -> Draw:
        """Choose the rows that are kept, repeated, or made the seeds of new ones."""
        bumps = find_bumps(y, ph, self.thr_rel)
        changes = self._changes(bumps)
        return draw_from_bumps(y, bumps, changes, rng, cells_per_row=cells_per_row)

    def _set_attributes(self, ph: Function, draw: Draw, sources: Rows, names: list[Any]) -> None:
        self.ph_ = ph
        self.bumps_ = draw.bumps
        self.sample_indices_ = sources
        self.is_new_ = np.ones(len(sources), bool)
        self.is_new_[: np.count_nonzero(draw.kept)] = False
        self.n_features_in_ = len(names)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            # These names are left from an earlier fit.
            del self.feature_names_in_


def _refuse_shapes(X: SourceTable, targets: int) -> None:
    if X.size != targets or not X.names:
        raise ValueError(
            f"X has {X.size} rows of {len(X.names)} features, and y has {targets} rows. "
            "Pass a row of features for each target."
        )


def _with_new_rows(
    X: SourceTable, y: SourceTable, sources: Rows, new: NewRows, *, as_ubl: bool
) -> tuple[Any, Any]:
    """The features and the target of the rows `sources`, of which the last become the `new`."""
    targets = new.y[:, None]
    if as_ubl:
        no_donors = np.empty((len(targets), 0), np.intp)
        X_new = X.with_new_rows_as_ubl(sources, new.numbers, new.donors)
        y_new = y.with_new_rows_as_ubl(sources, targets, no_donors)
    else:
        X_new = X.with_new_rows(sources, new.numbers)
        y_new = y.with_new_rows(sources, targets)
    return X_new, y_new


def _relevance_function(rel: Rel, y: Floats) -> Function:
    """The relevance function that the argument `rel` stands for."""
    if isinstance(rel, str):
        choice(rel, "rel", [None, "auto"])
        return _ubls_control(y)
    if rel is None:
        return _ubls_control(y)
    if callable(rel) or isinstance(rel, Mapping):
        return as_relevance(rel, "rel")
    return phi_range(None, _rows_of_points(rel))


def _rows_of_points(rel: Data) -> Floats:
    """`rel` as a matrix of control points."""
    rows = as_floats(rel, "rel")
    is_vector = rows.ndim == 1 or rows.shape[1:] == (1,)
    if is_vector:
        raise ValueError(
            f"rel is a vector of {len(rows):,} numbers, but must give the relevance of any value "
            "of y. Pass the function that made it, as rel=lambda y: ..., or a control such as "
            "phi_control(y, method='density'). To keep a relevance for each row, pair it with y: "
            "rel=np.unique(np.column_stack([y, relevance, np.zeros(len(y))]), axis=0)."
        )
    if rows.ndim != 2 or rows.shape[1] not in (2, 3) or len(rows) == 0:
        raise ValueError(
            "rel must be a control, a function, or rows of (value, relevance) or (value, "
            f"relevance, slope), such as [[3, 0], [7, 1]]. Got {rel!r:.60}."
        )
    return rows


def _ubls_control(y: Floats) -> Function:
    """The control that UBL fits by default."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        control = phi_control(y, asym=False)
    # A target without outliers has no rare bump. It gets an error later, so it needs no warning.
    relevances = control.points[:, 1]
    if relevances.any():
        for warning in caught or ():
            warn(str(warning.message))
    return control


def _generator(random_state: Seed) -> np.random.Generator:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(_MAX_SEED))
    return np.random.default_rng(whole_number(random_state, "random_state", 0))
