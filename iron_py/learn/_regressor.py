"""Training any weighted least-squares learner for SERA."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._base.input import as_floats, finite_vector
from .._base.options import number
from .._base.types import Data, Features, Floats
from .._metrics.steps import DEFAULT_STEP
from .._metrics.training import sera_weights
from .._relevance.control import Control, PhiControl, as_control
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from ._forwarding import open_route
from ._scorer import weighted_sera
from ._validation import shield_scorers, validation_weights
from ._weights import Emphasis, case_weights, is_relevance


class RelevanceWeightedRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Train `estimator` with `sera_weights`, scaled to mean 1. `score` is minus SERA.

    Parameters
    ----------
    estimator
        A regressor whose `fit` takes `sample_weight`, or a pipeline, search, target transformer,
        voting or stacking ensemble of such.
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
        step: float | None = DEFAULT_STEP,
    ) -> None:
        self.estimator = estimator
        self.ph = ph
        self.blend = blend
        self.fit_options = fit_options
        self.step = step

    def fit(
        self, X: Features, y: Data, sample_weight: Data | None = None, **fit_params: Any
    ) -> Self:
        """Fit relevance and then the learner, which also gets `fit_params`.

        `sample_weight` multiplies the relevance weights, and its scale does not matter. It does
        not move a fitted relevance, except that a row of weight 0 is left out. So a weight is
        not a repeated row, and scikit-learn's `check_sample_weight_equivalence` does not apply.

        Validation sets in `fit_params` (`eval_set`, `eval_y`, `y_val`) are weighted as the
        training rows are, and case weights given for them multiply likewise.
        """
        blend, estimator = number(self.blend, "blend", 0, 1), clone(self.estimator)
        route = open_route(estimator)
        if sample_weight is None:  # a pipeline's own spelling
            sample_weight = fit_params.pop(f"{route.prefix}sample_weight", None)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if np.asarray(y).dtype.kind == "c":
            raise ValueError("Complex data not supported: y must be real.")
        y = finite_vector(column_or_1d(as_floats(y, "y"), warn=True), "y")
        if not len(y):
            raise ValueError("y is empty. Pass at least one row.")
        own = np.ones(len(y)) if sample_weight is None else case_weights(sample_weight, len(y))
        own = own / own[own > 0].mean()
        ph = self._relevance(y[own > 0])
        if is_relevance(own, y, ph=ph, step=self.step):
            raise ValueError(
                "sample_weight holds relevance weights, which this regressor would apply a second "
                "time. Leave it out, or pass only the cases' own weights."
            )
        total = (own * sera_weights(y, ph, step=self.step)).sum()
        if not total:
            raise ValueError("No case of y has any relevance under ph. Widen it, or use a step.")
        emphasis = Emphasis(
            ph, step=self.step, scale=(1 - blend) * (own.sum() / total), floor=blend
        )
        fit_params |= validation_weights(fit_params, route, emphasis)
        shield_scorers(estimator, emphasis, own=own, y=y)
        weights = {f"{route.prefix}sample_weight": own * emphasis(y)}
        # The weights are this class's own, so the learner need not have asked for them.
        with config_context(enable_metadata_routing=False):
            self.estimator_ = estimator.fit(X, y, **weights, **fit_params)
        self.ph_ = ph
        return self

    def _relevance(self, y: Floats) -> PhiControl:
        if self.ph is None:
            ph = phi_control(y, **(self.fit_options or {}))
        elif self.fit_options:
            raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
        else:
            ph = as_control(self.ph, "ph")
        relevance = phi(y, ph)
        if self.ph is None:  # phi_control has warned of a constant target
            unweighted = np.ptp(y) and not relevance.any()
        else:  # a flat control is meant to be one
            missed = np.ptp(y) and np.ptp(ph.points[:, 1]) and relevance.min() == 1
            unweighted = missed or not relevance.any()
        if unweighted:
            raise ValueError(
                f"ph gives relevance {relevance[0]:g} to every case of y ({y.min():g} to "
                f"{y.max():g}), so training would be unweighted. Pass a ph in y's units, or put "
                "any target transformer inside this regressor, not around it."
            )
        return ph

    def predict(self, X: Features, **predict_params: Any) -> Any:
        """The learner's predictions. It also gets `predict_params`."""
        check_is_fitted(self)
        with config_context(enable_metadata_routing=False):
            return self.estimator_.predict(X, **predict_params)

    def score(self, X: Features, y: Data, sample_weight: Data | None = None) -> float:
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
