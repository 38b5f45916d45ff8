"""Training any weighted least-squares learner for SERA."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from .._control import Control, as_control
from .._input import Data, Floats, as_floats, finite_vector, number
from .._relevance import phi_control
from .._sera import sera_weights
from ._scorer import case_weights, weighted_sera


class RelevanceWeightedRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Train `estimator` with `sera_weights`, scaled to mean 1. `score` is minus SERA.

    Parameters
    ----------
    estimator
        A regressor whose `fit` takes `sample_weight`, or a `Pipeline` that ends in one.
    ph
        The relevance function. By default it is fitted on the training target.
    blend
        The share of uniform weight, from 0 (SERA's weights) to 1 (ordinary training). Tune it:
        full weights can overfit a few rare cases.
    fit_options
        Arguments of `phi_control` for that fit, such as `{"extr_type": "high"}`.
    step
        As for `sera`.

    Attributes
    ----------
    estimator_, ph_
        The fitted learner, and the relevance function that trains and scores it.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        ph: Control | None = None,
        blend: float = 0.0,
        fit_options: Mapping[str, Any] | None = None,
        step: float | None = 0.001,
    ) -> None:
        self.estimator = estimator
        self.ph = ph
        self.blend = blend
        self.fit_options = fit_options
        self.step = step

    def fit(self, X: Data, y: Data, sample_weight: Data = None, **fit_params: Any) -> Self:
        """Fit relevance and then the learner, which also gets `fit_params`.

        `sample_weight` multiplies the relevance weights and keeps its own total. Whole
        numbers count as repeated rows, as scikit-learn requires, so they also move a fitted
        relevance. Other weights do not, except that a row of weight 0 is left out.
        """
        blend, keyword = number(self.blend, "blend", 0, 1), _weight_keyword(self.estimator)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if np.asarray(y).dtype.kind == "c":
            raise ValueError("Complex data not supported: y must be real.")
        y = finite_vector(column_or_1d(as_floats(y, "y"), warn=True), "y")
        own = np.ones(len(y)) if sample_weight is None else case_weights(sample_weight, len(y))
        if self.ph is None:
            sample = y if sample_weight is None else _as_weighted(y, own)
            ph = phi_control(sample, **(self.fit_options or {}))
        elif self.fit_options:
            raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
        else:
            ph = as_control(self.ph, "ph")
        weights = own * sera_weights(y, ph, step=self.step)
        if not weights.any():
            raise ValueError("No case of y has any relevance under ph. Widen it, or use a step.")
        weights = (1 - blend) * (own.sum() / weights.sum()) * weights + blend * own
        # The weights are this class's own, so the learner need not have asked for them.
        with config_context(enable_metadata_routing=False):
            self.estimator_ = clone(self.estimator).fit(X, y, **{keyword: weights}, **fit_params)
        self.ph_ = ph
        return self

    def predict(self, X: Data) -> Any:
        check_is_fitted(self)
        return self.estimator_.predict(X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Minus SERA under `ph_`, so that higher is better."""
        preds = self.predict(X)
        return -weighted_sera(y, preds, ph=self.ph_, step=self.step, sample_weight=sample_weight)

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.regressor_tags.poor_score = True  # the checks expect an R² above 0.5 from score
        return tags


def _as_weighted(y: Floats, weights: Floats) -> Floats:
    """The sample that a weighted target stands for."""
    if (weights % 1).any() or weights.max() > 2**53:
        return y[weights > 0]
    # A common factor says nothing about rarity. A vast total is thinned evenly to fit in memory.
    ends = np.cumsum(weights / np.gcd.reduce(weights.astype(np.int64)))
    ends *= min(1, max(len(y), 10**7) / ends[-1])
    return y.repeat(np.diff(ends.round(), prepend=0).astype(np.int64))


def _weight_keyword(estimator: Any) -> str:
    """The argument of `estimator.fit` that reaches the learner's `sample_weight`."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_keyword(last)}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    # Searches and target transformers hand the arguments of fit on to what they wrap.
    for attribute in ("estimator", "regressor"):
        if (inner := getattr(estimator, attribute, None)) is not None:
            return _weight_keyword(inner)
    raise ValueError(
        f"estimator {type(estimator).__name__} takes no sample_weight in fit, so it cannot be "
        "trained for SERA. Choose a learner that does, or only tune this one with sera_scorer."
    )
