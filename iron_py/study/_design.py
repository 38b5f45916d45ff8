"""How a study splits a data set's rows, and which relevance scores each part."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit, RepeatedKFold, train_test_split

from .._base.groups import Codes
from .._base.types import Floats
from .._base.warning import RelevanceWarning
from .._relevance.control import Function
from .._relevance.fit import phi_control
from ..learn import RelevanceStratifiedKFold
from ._tasks import Split

_FOLDS, _REPEATS, _TEST_SHARE = 5, 2, 0.3


class Design(NamedTuple):
    label: str
    y: Floats
    groups: Codes | None
    #: A fixed relevance function, or None to fit one with `fit_options`.
    ph: Function | None
    fit_options: Mapping[str, Any]
    cv: Any
    seed: int

    def relevance(self, rows: NDArray[np.intp]) -> Function:
        # `run_study` has already warned about the whole data set, so its parts do not repeat that.
        with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
            return self.ph or phi_control(self.y[rows], **self.fit_options)

    def folds(self, within: Split | None = None) -> list[Split]:
        """Folds of all rows, each with its own relevance; or of a split's training rows."""
        rows = np.arange(len(self.y)) if within is None else within.train
        groups = None if self.groups is None else self.groups[rows]
        with warnings.catch_warnings():
            # A splitter that ignores the groups warns. If it does divide one, that is raised below.
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splitter = self._splitter()
            try:
                positions = splitter.split(rows[:, None], self.y[rows], groups)
                pairs = [(rows[train], rows[test]) for train, test in positions]
            except (ValueError, IndexError) as error:
                part = "all" if within is None else "the 70% that optimisation trains on"
                raise ValueError(
                    f"cv cannot split {part} of {self.label} ({error}). Pass fewer or smaller "
                    "folds, or optimise=False."
                ) from error
        codes = self.groups
        if codes is not None and any(np.isin(codes[b], codes[a]).any() for a, b in pairs):
            raise ValueError(
                f"cv puts a group of {self.label} in both a training and a test fold. Pass folds "
                "that keep groups whole, such as GroupKFold(), or no groups."
            )
        return [Split(a, b, within.ph if within else self.relevance(a)) for a, b in pairs]

    def holdout(self, folds: list[Split]) -> Split:
        """A 70/30 split that keeps what the folds keep: time order with its gap, and groups."""
        rows = np.arange(len(self.y))
        # The step is positive only if every fold tests on later rows than it trains on.
        step = min(fold.test.min() - fold.train.max() for fold in folds)
        if step > 0:
            train, test = train_test_split(rows, test_size=_TEST_SHARE, shuffle=False)
            train = train[train <= test[0] - step]
            if self.groups is not None:
                train = train[~np.isin(self.groups[train], self.groups[test])]
        elif self.groups is not None:
            splitter = GroupShuffleSplit(1, test_size=_TEST_SHARE, random_state=self.seed)
            train, test = next(splitter.split(rows, groups=self.groups))
        else:
            train, test = train_test_split(rows, test_size=_TEST_SHARE, random_state=self.seed)
        return Split(train, test, self.relevance(train))

    def _splitter(self) -> Any:
        if hasattr(self.cv, "get_n_splits"):
            return self.cv
        count, repeats = (_FOLDS, _REPEATS) if self.cv is None else (self.cv, 1)
        if not isinstance(count, int | np.integer):
            raise ValueError(
                "cv must be a number or a splitter such as TimeSeriesSplit(), which can also "
                f"split the training part, not a {type(self.cv).__name__}."
            )
        if self.groups is None:
            return RepeatedKFold(n_splits=count, n_repeats=repeats, random_state=self.seed)
        ph = self.relevance(np.arange(len(self.y)))
        return RelevanceStratifiedKFold(
            int(count), ph=ph, n_repeats=repeats, random_state=self.seed
        )
