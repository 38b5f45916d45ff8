"""The two kinds of weight: a case's own, and the one that its relevance gives it."""

from dataclasses import dataclass

import numpy as np

from .._base.input import finite_vector, same_length
from .._base.types import Data, Floats
from .._relevance.control import Function
from .._reports.training import sera_weights


@dataclass(frozen=True)
class Emphasis:
    """What relevance multiplies a case's own weight by: `scale * sera_weights + floor`."""

    ph: Function
    step: float | None
    scale: float
    floor: float

    def __call__(self, y: Data) -> Floats:
        return self.of_weights(sera_weights(y, self.ph, step=self.step))

    def of_weights(self, weights: Floats) -> Floats:
        return self.scale * weights + self.floor


def case_weights(values: Data | None, rows: int, *, name: str = "sample_weight") -> Floats:
    if values is None:
        return np.ones(rows)
    weights = same_length(finite_vector(values, name), name, rows)
    if (weights < 0).any() or not weights.any():
        raise ValueError(f"{name} has negative weights, or all are zero. Pass positive ones.")
    return weights
