"""What the two regressors share: their relevance, their score, and the learner's traits."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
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
from .._relevance.phi import phi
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

    # This gives `set_score_request` its `sample_weight`, which `score` does not name.
    __metadata_request__score: ClassVar = {"sample_weight": None}

    def _relevance_for(self, target: Numbers, case_weights: Floats) -> Function:
        """The relevance function that was given, or else one fitted on the rows that count."""
        y = target[case_weights > 0]
        if self.ph is None:
            options = self.fit_options or {}
            fitted = phi_control(y, **options)
            if np.ptp(y) > 0:  # A constant target passes, because phi_control has warned of it.
                _refuse_even_relevance(y, fitted, level=0)
            return fitted

        if self.fit_options:
            raise ValueError("fit_options has no effect when ph is given. Pass only one of them.")
        given = as_relevance(self.ph, "ph")
        _refuse_even_relevance(y, given, level=0)
        # Relevance 1 everywhere suggests wrong units, unless the control is flat on purpose.
        if np.ptp(y) > 0 and _is_sloped(given):
            _refuse_even_relevance(y, given, level=1)
        return given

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
        # Under metadata routing, a pipeline would refuse arguments that no step has requested.
        with config_context(enable_metadata_routing=False):
            return self.estimator_.predict(X, **predict_params)

    # Without metadata routing, a search hands its training weights to any `score` that has a
    # parameter named `sample_weight`. They may hold relevance already, so this one has none.
    def score(self, X: Features, y: Data, *args: Data | None, **kwargs: Data | None) -> float:
        """Score the predictions for `X` by SERA under `ph_`.

        Parameters
        ----------
        X, y
            The features and the target.
        *args, **kwargs
            Only `sample_weight`, by position or by name: the cases' own weights. As with
            `sera_scorer`, a search passes them only by routing.

        Returns
        -------
        float
            Minus SERA, so that higher is better.
        """
        return self._minus_sera(X, y, *args, **kwargs)

    def _minus_sera(self, X: Features, y: Data, sample_weight: Data | None = None) -> float:
        refuse_reordered(X=X, y=y)
        preds = self.predict(X)
        return -weighted_sera(y, preds, ph=self.ph_, step=self.step, sample_weight=sample_weight)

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


def _is_sloped(ph: Function) -> bool:
    """Whether `ph` is a control whose points do not all have the same relevance."""
    if not isinstance(ph, PhiControl):
        return False
    relevances = ph.points[:, 1]
    return bool(np.ptp(relevances) > 0)


def _refuse_even_relevance(y: Numbers, ph: Function, *, level: int) -> None:
    """Refuse `ph` if it gives the relevance `level` to every case."""
    if np.all(phi(y, ph) == level):
        raise ValueError(
            f"ph gives relevance {level} to every case of y ({y.min():g} to {y.max():g}), so no "
            "case would count for more. Pass a ph in y's units, or put any target transformer "
            "inside this regressor, not around it."
        )


def checked_target(y: Data | None, estimator: Any) -> Numbers:
    """The target as a vector. The refusals are in the words that scikit-learn's checks ask for."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    if np.asarray(y).dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real.")
    numbers = as_numbers(y, "y")
    vector = column_or_1d(numbers, warn=True)
    target = finite_target(vector, "y")
    if len(target) == 0:
        raise ValueError("y is empty. Pass at least one row.")
    return target
