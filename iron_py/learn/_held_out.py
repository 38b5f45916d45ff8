"""Predictions for rows that the learner has not seen, and what they say about a proposed move."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold, TimeSeriesSplit

from .._base.types import Floats

Rows = NDArray[np.integer]
#: The positions of the rows to learn from, and of those to try the result on.
Fold = tuple[Rows, Rows]

#: In time order, a claim must also hold on these last shares of the cases. Early folds come from
#: undertrained learners, which agree on a shift that the final learner does not need.
_LATEST = (0.5, 0.25)
#: Where the folds of `cv` cannot try the shift, the predicted rows are split into this many parts.
_PARTS = 5
#: Fewer rows or groups than this cannot be divided into trials.
_FEWEST_UNITS = 3


class Estimate(NamedTuple):
    """A number that was estimated from the cases, and its standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that the learner has not seen, with their targets and case weights.

    A unit is a group, or a row if there are no groups. Cases of one unit are not independent.
    """

    trues: Floats
    preds: Floats
    weights: Floats
    units: Rows

    def __len__(self) -> int:
        return len(self.trues)

    def __getitem__(self, at: Rows | slice) -> "HeldOut":
        return HeldOut(self.trues[at], self.preds[at], self.weights[at], self.units[at])

    def predicting(self, preds: Floats) -> "HeldOut":
        """The same cases with other predictions."""
        return replace(self, preds=preds)

    def mean(self, values: Floats) -> float:
        """The mean of a value for each case, under the case weights."""
        return float(np.average(values, weights=self.weights))

    def ratio(self, above: Floats, below: Floats) -> Estimate:
        """The ratio of two weighted sums over the cases, or 0 if the lower sum is 0."""
        total = np.sum(self.weights * below)
        if total == 0:
            return Estimate(0.0, 0.0)
        value = np.sum(self.weights * above) / total
        influence = self.weights * (above - value * below) / total
        influence_of_units = np.bincount(self.units, weights=influence)
        return Estimate(float(value), float(np.linalg.norm(influence_of_units)))

    def best_multiple(self, moves: Floats) -> Estimate:
        """The multiple of `moves` to add to the predictions for the least squared error."""
        return self.ratio(moves * (self.trues - self.preds), moves**2)


@dataclass(frozen=True)
class Trials:
    """Folds of the held-out cases. A shift is set on one side of each, and tried on the other."""

    folds: list[Fold]
    in_time_order: bool

    def stretches(self, count: int) -> list[slice]:
        """Which of `count` cases a claim must hold on: all, and in time order the latest too."""
        shares = (1, *_LATEST) if self.in_time_order else (1,)
        return [slice(count - math.ceil(share * count), count) for share in shares]


def plan_trials(folds: list[Fold], rows: Rows, units: Rows) -> Trials:
    """Trials that follow the learner's `folds`, as positions among the predicted `rows`."""
    trials: list[Fold] = []
    for train, test in folds:
        setting = np.flatnonzero(np.isin(rows, train))
        tried = np.flatnonzero(np.isin(rows, test))
        if len(setting) and len(tried):
            trials.append((setting, tried))
    if trials:
        # Folds that run forward never come back to test the rows that they began with.
        first_train = folds[0][0]
        comes_back = any(np.isin(test, first_train).any() for _, test in folds)
        return Trials(trials, in_time_order=not comes_back)

    # No fold trains on another's rows, as with a single split, so the predicted rows are divided.
    labels, unit_of_case = np.unique(units, return_inverse=True)
    if len(labels) < _FEWEST_UNITS:
        return Trials([], in_time_order=False)
    parts = min(_PARTS, len(labels) - 1)
    runs_forward = bool(folds) and all(train.max() < test.min() for train, test in folds)
    cv = TimeSeriesSplit(parts) if runs_forward else KFold(parts, shuffle=True, random_state=0)
    return plan_trials(list(cv.split(labels)), unit_of_case, units)
