"""Predictions for rows that the learner has not seen, and what they say about a proposed move."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats

#: Positions in an array, such as those of a fold's rows.
Indices = NDArray[np.integer]


class Estimate(NamedTuple):
    """A number that was estimated from the cases, and its standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that the learner has not seen, with their targets and case weights.

    Each entry is a case. A row that several folds hold out gives several cases.
    """

    trues: Floats
    preds: Floats
    weights: Floats
    #: The position of each case's row in the data that `fit` was given.
    rows: Indices
    #: The number of each case's unit, which is its group, or its row if there are no groups.
    #: Cases of one unit are not independent, so standard errors count units.
    units: Indices

    def __len__(self) -> int:
        return len(self.trues)

    def __getitem__(self, chosen: Indices | slice) -> HeldOut:
        return HeldOut(
            trues=self.trues[chosen],
            preds=self.preds[chosen],
            weights=self.weights[chosen],
            rows=self.rows[chosen],
            units=self.units[chosen],
        )

    @property
    def residuals(self) -> Floats:
        return self.trues - self.preds

    def predicting(self, preds: Floats) -> HeldOut:
        """The same cases with other predictions."""
        return replace(self, preds=preds)

    def mean(self, values: Floats) -> float:
        """The mean of a value for each case, under the case weights."""
        return float(np.average(values, weights=self.weights))

    def mse(self) -> float:
        return self.mean(self.residuals**2)

    def ratio(self, numerators: Floats, denominators: Floats) -> Estimate:
        """The weighted sum of `numerators` over that of `denominators`, or 0 if the latter is 0.

        The standard error is the delta method's, with each unit as one observation.
        """
        total = np.sum(self.weights * denominators)
        if total == 0:
            return Estimate(value=0.0, error=0.0)
        value = np.sum(self.weights * numerators) / total
        influence_of_cases = self.weights * (numerators - value * denominators) / total
        influence_of_units = np.bincount(self.units, weights=influence_of_cases)
        error = np.linalg.norm(influence_of_units)
        return Estimate(value=float(value), error=float(error))

    def best_multiple(self, moves: Floats) -> Estimate:
        """The multiple of `moves` to add to the predictions for the least squared error.

        It is the slope of the residuals on the moves, by least squares through the origin.
        """
        return self.ratio(moves * self.residuals, moves**2)
