"""SERA as a scikit-learn score."""

from typing import Any

from sklearn.metrics import make_scorer

from .._control import Control, PhiControl, as_control
from .._input import Data, Floats, as_vector, finite_vector, same_length
from .._sera import sera, sera_weights
from .._thresholds import thresholds


def sera_scorer(ph: Control, *, step: float | None = 0.001) -> Any:
    """A scorer that gives minus SERA, for `cross_validate`, `GridSearchCV` and the like.

    It uses `ph` on every fold and fits nothing. To fit relevance on each training fold, use
    the `score` of a `RelevanceWeightedRegressor`.
    """
    thresholds(step)  # inside a search, a bad step would only show as NaN scores
    return make_scorer(weighted_sera, greater_is_better=False, ph=as_control(ph, "ph"), step=step)


def weighted_sera(
    y: Data, preds: Data, *, ph: PhiControl, step: float | None, sample_weight: Data = None
) -> float:
    y, preds = as_vector(y, "y"), as_vector(preds, "preds")
    if sample_weight is None:
        return sera(y, preds, ph=ph, step=step)
    errors = y - same_length(finite_vector(preds, "preds"), "preds", len(y))
    weights = case_weights(sample_weight, len(y)) * sera_weights(y, ph, step=step)
    return float((weights * errors**2).sum())


def case_weights(sample_weight: Data, rows: int) -> Floats:
    weights = same_length(finite_vector(sample_weight, "sample_weight"), "sample_weight", rows)
    if (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight has negative weights, or all are zero. Pass positive ones.")
    return weights
