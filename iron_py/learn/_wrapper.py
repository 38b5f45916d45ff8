"""What the two regressors share: their relevance, their score, and the learner's traits."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from inspect import signature
from typing import Any, ClassVar, Self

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
from .._reports.options import DEFAULT_STEP
from ._cloning import clonable
from ._scorer import weighted_sera


@dataclass(eq=False, repr=False)
class Wrapper(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """A regressor around another, with a relevance function that is given or fitted.

    Parameters
    ----------
    ph
        The relevance function. By default it is fitted on the training target.
    fit_options
        Arguments of `phi_control` for that fit, such as `{"extr_type": "high"}`.
    step
        As for `sera`.
    """

    estimator: Any
    _: KW_ONLY
    ph: Relevance | None = None
    fit_options: Mapping[str, Any] | None = None
    step: float | None = DEFAULT_STEP

    __metadata_request__score: ClassVar = {"sample_weight": None}

    def _fit_relevance(self, target: Numbers, own: Floats) -> tuple[Function, Floats]:
        """The relevance function, and the target in float64 with each case's relevance kept."""
        y = target[own > 0]
        ph: Function
        if self.ph is None:
            ph = phi_control(y, **(self.fit_options or {}))
        elif self.fit_options:
            raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
        else:
            ph = as_relevance(self.ph, "ph")
        relevance = phi(y, ph)
        if self.ph is None:  # A constant target passes, because phi_control has warned of it.
            unweighted = np.ptp(y) and not relevance.any()
        else:  # Relevance 1 everywhere suggests wrong units, unless the control is flat on purpose.
            sloped = isinstance(ph, PhiControl) and np.ptp(ph.points[:, 1])
            unweighted = not relevance.any() or (sloped and np.ptp(y) and relevance.min() == 1)
        if unweighted:
            raise ValueError(
                f"ph gives relevance {relevance[0]:g} to every case of y ({y.min():g} to "
                f"{y.max():g}), so no case would count for more. Pass a ph in y's units, or put "
                "any target transformer inside this regressor, not around it."
            )
        return ph, on_points(target, ph)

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

    # Without metadata routing, a search hands its training weights to any `score` whose signature
    # names them. They may hold relevance already, so the signature hides `sample_weight`.
    score.__signature__ = signature(lambda self, X, y: 0)  # type: ignore[attr-defined]

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def __sklearn_clone__(self) -> Self:
        return BaseEstimator.__sklearn_clone__(clonable(self))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        tags.regressor_tags.poor_score = True  # scikit-learn's checks take `score` for an R².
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
