"""SERA as a scikit-learn score."""

from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from .._control import Control, PhiControl, as_control
from .._input import Data, as_vector
from .._sera import sera, sera_weights
from .._thresholds import thresholds
from ._weights import case_weights, is_relevance


def sera_scorer(ph: Control, *, step: float | None = 0.001) -> Any:
    """A scorer that gives minus SERA, for `cross_validate`, `GridSearchCV` and the like.

    It uses `ph` on every fold and fits nothing. To fit relevance on each training fold, use
    the `score` of a `RelevanceWeightedRegressor`.

    `sample_weight` multiplies each case's part of SERA. A search hands its training weights to
    its scorer too, so the `sera_weights` of `ph` are recognised, at any scale, and count once.
    """
    thresholds(step)  # inside a search, a bad step would only show as NaN scores
    options = {"ph": as_control(ph, "ph"), "step": step}
    scorer = make_scorer(weighted_sera, greater_is_better=False, **options)
    scorer.sera_options = options  # by which RelevanceWeightedRegressor knows it
    return scorer


def weighted_sera(
    y: Data, preds: Data, *, ph: PhiControl, step: float | None, sample_weight: Data = None
) -> float:
    y, preds = as_vector(y, "y"), as_vector(preds, "preds")
    plain = sera(y, preds, ph=ph, step=step)  # which also checks the input, and warns
    if sample_weight is None:
        return plain
    own, relevance = case_weights(sample_weight, len(y)), sera_weights(y, ph, step=step)
    if np.array_equal(own, relevance) or is_relevance(own, y, ph=ph, step=step):
        return plain
    return float((own * relevance * (y - preds) ** 2).sum())
