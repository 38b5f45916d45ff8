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

#: The paper repeats 5-fold cross-validation twice, and tests optimisation on 30% of the rows.
_FOLDS = 5
_REPEATS = 2
_TEST_SHARE = 0.3


class Design(NamedTuple):
    """All that decides how one data set is split."""

    #: What messages call the data set.
    label: str
    y: Floats
    groups: Codes | None
    #: A fixed relevance function, or None to fit one with `fit_options`.
    ph: Function | None
    fit_options: Mapping[str, Any]
    cv: Any
    seed: int

    def folds(self, within: Split | None = None) -> list[Split]:
        """Folds of all rows, each with a relevance function fitted on its training rows.

        With `within`, they are folds of that split's training rows, and share its relevance.
        """
        if within is None:
            pairs = self._divide(np.arange(len(self.y)), part="all")
            return [Split(train, test, self._relevance(train)) for train, test in pairs]
        pairs = self._divide(within.train, part="the 70% that optimisation trains on")
        return [Split(train, test, within.ph) for train, test in pairs]

    def holdout(self, folds: list[Split]) -> Split:
        """A 70/30 split that keeps what the folds keep: time order with its gap, and groups."""
        rows = np.arange(len(self.y))
        # The step is positive only if every fold tests on later rows than it trains on.
        step = min(fold.test.min() - fold.train.max() for fold in folds)
        if step > 0:
            train, test = train_test_split(rows, test_size=_TEST_SHARE, shuffle=False)
            train = train[train <= test[0] - step]
            if self.groups is not None:
                in_tested_group = np.isin(self.groups[train], self.groups[test])
                train = train[~in_tested_group]
        elif self.groups is not None:
            splitter = GroupShuffleSplit(n_splits=1, test_size=_TEST_SHARE, random_state=self.seed)
            train, test = next(splitter.split(rows, groups=self.groups))
        else:
            train, test = train_test_split(rows, test_size=_TEST_SHARE, random_state=self.seed)
        return Split(train, test, self._relevance(train))

    def _relevance(self, rows: NDArray[np.intp]) -> Function:
        if self.ph is not None:
            return self.ph
        # `run_study` has already warned about the whole data set, so its parts do not repeat that.
        with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
            return phi_control(self.y[rows], **self.fit_options)

    def _divide(self, rows: NDArray[np.intp], part: str) -> list[tuple[Any, Any]]:
        """Each fold's training and test rows among `rows`, which messages call `part`."""
        groups = None if self.groups is None else self.groups[rows]
        with warnings.catch_warnings():
            # A splitter that ignores the groups warns. If it does divide one, that is raised below.
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splitter = self._splitter()
            try:
                positions = splitter.split(rows[:, None], self.y[rows], groups)
                pairs = [(rows[train], rows[test]) for train, test in positions]
            except (ValueError, IndexError) as error:
                raise ValueError(
                    f"cv cannot split {part} of {self.label} ({error}). Pass fewer or smaller "
                    "folds, or optimise=False."
                ) from error
        for train, test in pairs:
            self._refuse_divided_group(train, test)
        return pairs

    def _refuse_divided_group(self, train: NDArray[np.intp], test: NDArray[np.intp]) -> None:
        if self.groups is None:
            return
        if np.isin(self.groups[test], self.groups[train]).any():
            raise ValueError(
                f"cv puts a group of {self.label} in both a training and a test fold. Pass folds "
                "that keep groups whole, such as GroupKFold(), or no groups."
            )

    def _splitter(self) -> Any:
        if hasattr(self.cv, "get_n_splits"):
            return self.cv
        if self.cv is None:
            count = _FOLDS
            repeats = _REPEATS
        elif isinstance(self.cv, int | np.integer):
            count = int(self.cv)
            repeats = 1
        else:
            raise ValueError(
                "cv must be a number or a splitter such as TimeSeriesSplit(), which can also "
                f"split the training part, not a {type(self.cv).__name__}."
            )
        if self.groups is None:
            return RepeatedKFold(n_splits=count, n_repeats=repeats, random_state=self.seed)
        ph = self._relevance(np.arange(len(self.y)))
        return RelevanceStratifiedKFold(count, ph=ph, n_repeats=repeats, random_state=self.seed)
