"""What the two regressors share: their relevance, their score, and the learner's traits."""

from collections.abc import Mapping
from inspect import signature
from typing import Any, ClassVar

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._base.alignment import refuse_reordered
from .._base.input import as_numbers, finite_target
from .._base.types import Data, Features, Floats, Numbers
from .._relevance.control import Function, PhiControl, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import on_points, phi
from ._scorer import weighted_sera


class Wrapper(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    estimator: Any
    ph: Relevance | None
    fit_options: Mapping[str, Any] | None
    step: float | None

    __metadata_request__score: ClassVar = {"sample_weight": None}

    def _fit_relevance(self, y: Numbers, own: Floats) -> tuple[Function, Floats]:
        """The relevance function, and the target in float64 with each case's relevance kept."""
        ph = self._relevance(y[own > 0])
        return ph, on_points(y, ph)

    def _relevance(self, y: Numbers) -> Function:
        ph: Function
        if self.ph is None:
            ph = phi_control(y, **(self.fit_options or {}))
        elif self.fit_options:
            raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
        else:
            ph = as_relevance(self.ph, "ph")
        relevance = phi(y, ph)
        if self.ph is None:  # phi_control has warned of a constant target
            unweighted = np.ptp(y) and not relevance.any()
        else:  # a flat control is meant to be one
            missed = (
                np.ptp(y)
                and isinstance(ph, PhiControl)
                and np.ptp(ph.points[:, 1])
                and relevance.min() == 1
            )
            unweighted = missed or not relevance.any()
        if unweighted:
            raise ValueError(
                f"ph gives relevance {relevance[0]:g} to every case of y ({y.min():g} to "
                f"{y.max():g}), so no case would count for more. Pass a ph in y's units, or put "
                "any target transformer inside this regressor, not around it."
            )
        return ph

    def predict(self, X: Features, **predict_params: Any) -> Any:
        """Predict with the fitted learner.

        Parameters
        ----------
        X
            The features.
        **predict_params
            Passed to the learner.

        Returns
        -------
        array
            The learner's predictions.
        """
        check_is_fitted(self)
        with config_context(enable_metadata_routing=False):
            return self.estimator_.predict(X, **predict_params)

    def score(self, X: Features, y: Data, sample_weight: Data | None = None) -> float:
        """Score the predictions for `X` by SERA under `ph_`.

        Parameters
        ----------
        X, y
            The features and the target.
        sample_weight
            The cases' own weights. As with `sera_scorer`, a search passes them only by routing.

        Returns
        -------
        float
            Minus SERA, so that higher is better.
        """
        refuse_reordered(X=X, y=y)
        preds = self.predict(X)
        return -weighted_sera(y, preds, ph=self.ph_, step=self.step, sample_weight=sample_weight)

    # Without routing, a search hands its training weights to any score whose signature names them.
    score.__signature__ = signature(lambda self, X, y: 0)  # type: ignore[attr-defined]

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


def checked_target(y: Data | None, estimator: Any) -> Numbers:
    """The target as a vector. The refusals are in the words that scikit-learn's checks ask for."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    if np.asarray(y).dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real.")
    y = finite_target(column_or_1d(as_numbers(y, "y"), warn=True), "y")
    if not len(y):
        raise ValueError("y is empty. Pass at least one row.")
    return y
