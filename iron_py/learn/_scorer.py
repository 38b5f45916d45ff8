"""SERA as a scikit-learn score."""

from typing import Any

import numpy as np
from sklearn.metrics import make_scorer

from .._base.input import as_vector
from .._base.types import Data
from .._metrics.sera import sera
from .._metrics.steps import DEFAULT_STEP, checked_step
from .._metrics.training import sera_weights
from .._relevance.control import Control, PhiControl, as_control
from ._weights import case_weights, is_relevance


def sera_scorer(ph: Control, *, step: float | None = DEFAULT_STEP) -> Any:
    """A scorer that gives minus SERA, for `cross_validate`, `GridSearchCV` and the like.

    It uses `ph` on every fold and fits nothing. To fit relevance on each training fold, use
    the `score` of a `RelevanceWeightedRegressor`.

    `sample_weight` multiplies each case's part of SERA. A search hands its training weights to
    its scorer too, so the `sera_weights` of `ph` are recognised, at any scale, and count once.
    """
    checked_step(step)  # inside a search, a bad step would only show as NaN scores
    options = {"ph": as_control(ph, "ph"), "step": step}
    scorer = make_scorer(weighted_sera, greater_is_better=False, **options)
    scorer.sera_options = options  # by which RelevanceWeightedRegressor knows it
    return scorer


def weighted_sera(
    y: Data, preds: Data, *, ph: PhiControl, step: float | None, sample_weight: Data | None = None
) -> float:
    y, preds = as_vector(y, "y"), as_vector(preds, "preds")
    own = None if sample_weight is None else case_weights(sample_weight, len(y))
    if own is not None and (
        np.array_equal(own, sera_weights(y, ph, step=step))
        or is_relevance(own, y, ph=ph, step=step)
    ):
        own = None
    return sera(y, preds, ph=ph, step=step, sample_weight=own)
