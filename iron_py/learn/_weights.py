"""The two kinds of weight: a case's own, and the one that its relevance gives it."""

from dataclasses import dataclass

import numpy as np

from .._base.input import finite_vector, same_length
from .._base.types import Data, Floats
from .._metrics.steps import DEFAULT_STEP
from .._metrics.training import sera_weights
from .._relevance.control import Function

# Weights may have passed through float32.
TOLERANCE = 1e-6
# A line with an intercept passes through a few points by chance, and not through this many.
LEVELS_TO_TELL_A_BLEND = 10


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


def case_weights(values: Data, rows: int, *, name: str = "sample_weight") -> Floats:
    weights = same_length(finite_vector(values, name), name, rows)
    if (weights < 0).any() or not weights.any():
        raise ValueError(f"{name} has negative weights, or all are zero. Pass positive ones.")
    return weights


def is_relevance(weights: Floats, y: Floats, *, ph: Function, step: float | None) -> bool:
    """Whether `weights` are the `sera_weights` of `y`, perhaps scaled or blended with uniform."""
    return bool(np.ptp(weights)) and any(
        _rises_with(weights, sera_weights(y, ph, step=one)) for one in {step, DEFAULT_STEP, None}
    )


def _rises_with(weights: Floats, relevance: Floats) -> bool:
    low, high = relevance.argmin(), relevance.argmax()
    if weights[high] <= weights[low]:
        return False
    if np.allclose(weights / weights[high], relevance / relevance[high], rtol=TOLERANCE, atol=0):
        return True
    line = np.interp(relevance, relevance[[low, high]], weights[[low, high]])
    on_line = np.allclose(weights, line, rtol=TOLERANCE, atol=0)
    return on_line and len(np.unique(relevance)) >= LEVELS_TO_TELL_A_BLEND
