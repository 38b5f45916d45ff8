"""Dividing the held-out cases, so that a shift is tried on cases which did not set it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import KFold, TimeSeriesSplit

from ._held_out import HeldOut, Indices

#: In time order, a finding must also hold on these last shares of the cases. Early folds come from
#: undertrained learners, which agree on a shift that the final learner does not need.
_LATEST_SHARES = (0.5, 0.25)
#: Where the learner's folds cannot try the shift, the units are split into this many new folds.
_NEW_FOLDS = 5
#: Fewer rows or groups than this cannot be divided into trials.
_FEWEST_UNITS = 3


class Fold(NamedTuple):
    """The positions of what to learn from, and of what to try the result on."""

    train: Indices
    test: Indices


@dataclass(frozen=True)
class Trials:
    """Folds of the held-out cases. A shift is set on one side of each, and tried on the other."""

    folds: list[Fold]
    in_time_order: bool

    def stretches(self, count: int) -> list[slice]:
        """Which of `count` cases a finding must hold on: all, and in time order the latest too."""
        stretches = [slice(0, count)]
        if self.in_time_order:
            for share in _LATEST_SHARES:
                length = math.ceil(share * count)
                stretches.append(slice(count - length, count))
        return stretches


def plan_trials(learner_folds: list[Fold], cases: HeldOut) -> Trials:
    """Trials that follow the learner's folds, and so respect the same groups and order in time."""
    trials = _following(learner_folds, cases.rows)
    if trials.folds:
        return trials

    # No fold trains on a row that was held out, as with a single split, or there are no folds, as
    # with a frozen learner. So the units of the held-out cases are divided afresh.
    units, unit_of_case = np.unique(cases.units, return_inverse=True)
    if len(units) < _FEWEST_UNITS:
        return Trials([], in_time_order=False)
    count = min(_NEW_FOLDS, len(units) - 1)
    if _test_only_later_rows(learner_folds):
        splitter = TimeSeriesSplit(count)
    else:
        splitter = KFold(count, shuffle=True, random_state=0)
    unit_folds = [Fold(train, test) for train, test in splitter.split(units)]
    return _following(unit_folds, unit_of_case)


def _following(folds: list[Fold], place_of_case: Indices) -> Trials:
    """Turn folds of rows or units into folds of cases, given the row or unit of each case."""
    case_folds = []
    for fold in folds:
        train = np.flatnonzero(np.isin(place_of_case, fold.train))
        test = np.flatnonzero(np.isin(place_of_case, fold.test))
        if len(train) > 0 and len(test) > 0:
            case_folds.append(Fold(train, test))
    if not case_folds:
        return Trials([], in_time_order=False)

    # Folds in time order never come back to test what the first of them was trained on.
    first_train = folds[0].train
    comes_back = any(np.isin(fold.test, first_train).any() for fold in folds)
    return Trials(case_folds, in_time_order=not comes_back)


def _test_only_later_rows(folds: list[Fold]) -> bool:
    """Whether there are folds, and each tests only rows that come after all its training rows."""
    if not folds:
        return False
    return all(fold.train.max() < fold.test.min() for fold in folds)
