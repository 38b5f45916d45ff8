"""Training any weighted least-squares learner for SERA."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from sklearn import config_context
from sklearn.base import clone

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.options import number
from .._base.types import Data, Features
from .._relevance.phi import on_points
from . import _catboost
from ._cloning import clonable
from ._forwarding import is_frozen, open_route
from ._inner_scorers import shield_scorers
from ._validation import has_validation_weights, validation_weights
from ._weights import case_weights, fit_emphasis
from ._wrapper import Wrapper, checked_target


@shares_docs(Wrapper)
@dataclass(eq=False, repr=False)
class RelevanceWeightedRegressor(Wrapper):
    r"""Train `estimator` with `sera_weights`, scaled to mean 1. `score` is minus SERA.

    With SERA's weight $w$, and its mean $\bar w$ over the training rows, a row gets the weight

    $$(1 - \mathrm{blend})\,w / \bar w + \mathrm{blend}.$$

    Parameters
    ----------
    estimator
        A regressor whose `fit` takes `sample_weight`, or a pipeline, search, target transformer,
        voting or stacking ensemble of such. A frozen model cannot be trained, and is refused.
    blend
        The share of uniform weight, from 0 (SERA's weights) to 1 (ordinary training). Less of it
        lowers SERA further, up to a point, and raises MSE without a bound.

    Attributes
    ----------
    estimator_, ph_
        The fitted learner, and the relevance function that trains and scores it.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from iron_py.learn import RelevanceWeightedRegressor
    >>> X, y = [[0]] * 7, [1, 2, 3, 4, 5, 7, 30]
    >>> model = RelevanceWeightedRegressor(DummyRegressor()).fit(X, y)
    >>> model.predict([[0]]).round().tolist()  # the plain mean is 7.4
    [9.0]
    """

    _: KW_ONLY
    blend: float = 0.75

    def fit(
        self,
        X: Features,
        y: Data | None = None,
        sample_weight: Data | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit relevance, and then the learner.

        Parameters
        ----------
        X, y
            The features and the target. A CatBoost `Pool` as `X` holds both, and the case weights.
        sample_weight
            The cases' own weights, which multiply the relevance weights. Their scale does not
            matter. They do not move a fitted relevance, except that a row of weight 0 is left out.
            So a weight is not a repeated row, and scikit-learn's `check_sample_weight_equivalence`
            does not apply.
        **fit_params
            Passed to the learner. Validation sets (`eval_set`, `eval_y`, `y_val`) are weighted as
            the training rows are, and case weights given for them multiply likewise. A validation
            set whose weights the learner cannot take is refused.

        Returns
        -------
        RelevanceWeightedRegressor
            This one, fitted.
        """
        blend = number(self.blend, "blend", 0, 1)
        estimator = clone(clonable(self.estimator))
        _refuse_frozen(estimator)
        route = open_route(estimator)

        if sample_weight is None:  # A pipeline's user may have passed "step__sample_weight".
            sample_weight = fit_params.pop(route.weights_name, None)
        y, sample_weight = _target_and_weights(X, y, sample_weight)
        refuse_reordered(X=X, y=y, sample_weight=sample_weight)
        target = checked_target(y, self)
        own_weights = case_weights(sample_weight, len(target))
        own_weights = own_weights / own_weights[own_weights > 0].mean()

        ph = self._relevance_for(target, own_weights)
        trues = on_points(target, ph)  # This is the target in float64, with its relevance kept.
        emphasis = fit_emphasis(trues, own_weights, ph=ph, step=self.step, blend=blend)
        weights = own_weights * emphasis(trues)

        shield_scorers(
            estimator,
            ph,
            has_case_weights=sample_weight is not None,
            has_validation_weights=has_validation_weights(fit_params),
        )
        fit_params |= validation_weights(X, fit_params, route, emphasis)

        # Under metadata routing, a learner that has not requested weights would refuse ours.
        with config_context(enable_metadata_routing=False):
            if _catboost.is_pool(X):
                self.estimator_ = estimator.fit(_catboost.reweighted(X, weights), **fit_params)
            else:
                fit_params[route.weights_name] = weights
                self.estimator_ = estimator.fit(X, trues, **fit_params)
        self.ph_ = ph
        return self


def _refuse_frozen(estimator: Any) -> None:
    if is_frozen(estimator):
        raise ValueError(
            "estimator predicts with a FrozenEstimator, which is never trained, so weights "
            "would change nothing. Pass the learner unfrozen, or put the frozen one directly "
            "in a SeraCalibratedRegressor, which shifts its predictions."
        )


def _target_and_weights(
    X: Features, y: Data | None, sample_weight: Data | None
) -> tuple[Data | None, Data | None]:
    """`y` and `sample_weight` as they were given, or those inside `X` if it is a CatBoost Pool."""
    if not _catboost.is_pool(X):
        return y, sample_weight
    if y is not None or sample_weight is not None:
        raise ValueError("X is a Pool, which holds y and sample_weight. Leave them out.")
    return _catboost.target_of(X, "X"), _catboost.weights_of(X)
