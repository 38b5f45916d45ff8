"""The two kinds of weight: a case's own, and the one that its relevance gives it."""

from dataclasses import dataclass

import numpy as np

from .._base.input import finite_vector, same_length
from .._base.types import Data, Floats
from .._relevance.control import Function
from .._reports.training import sera_weights


# Scorers inside stored models may hold one, so this class keeps its module, name and fields.
@dataclass(frozen=True)
class Emphasis:
    """What relevance multiplies a case's own weight by: `scale * sera_weights + floor`."""

    ph: Function
    step: float | None
    scale: float
    floor: float

    def __call__(self, y: Data) -> Floats:
        return self.scale * sera_weights(y, self.ph, step=self.step) + self.floor


def fit_emphasis(
    y: Floats, own_weights: Floats, *, ph: Function, step: float | None, blend: float
) -> Emphasis:
    """The emphasis whose mean over the training rows is 1, with the share `blend` of it uniform."""
    relevance_total = np.sum(own_weights * sera_weights(y, ph, step=step))
    if relevance_total == 0:
        raise ValueError("No case of y has any relevance under ph. Widen it, or use a step.")
    to_mean_one = own_weights.sum() / relevance_total
    return Emphasis(ph, step=step, scale=(1 - blend) * to_mean_one, floor=blend)


def case_weights(values: Data | None, rows: int, *, name: str = "sample_weight") -> Floats:
    """The cases' own weights, checked, or a 1 for each row if none were given."""
    if values is None:
        return np.ones(rows)
    weights = finite_vector(values, name)
    weights = same_length(weights, name, rows)
    if (weights < 0).any() or not weights.any():
        raise ValueError(f"{name} has negative weights, or all are zero. Pass positive ones.")
    return weights
