"""Getting weights through pipelines, searches and ensembles to the learners inside them."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._base.types import Data, Features


@dataclass(frozen=True)
class Route:
    """An argument of the outer `fit` reaches `learner` if its name starts with `prefix`."""

    learner: Any
    prefix: str = ""
    transforms_target: bool = False


class WeightedPipeline(Pipeline):
    """A pipeline that takes `sample_weight` by that name, the only one an ensemble hands on."""

    def fit(
        self, X: Features, y: Data | None = None, sample_weight: Data | None = None, **params: Any
    ) -> Self:
        params[f"{_through_steps(self).prefix}sample_weight"] = sample_weight
        return super().fit(X, y, **params)


def open_route(estimator: Any) -> Route:
    """The way to the learner in `estimator`, a clone whose ensembles are adapted in place."""
    if isinstance(estimator, Pipeline) and not isinstance(estimator, WeightedPipeline):
        return _through_steps(estimator)
    if isinstance(estimator, VotingRegressor | StackingRegressor):
        estimator.estimators = [(name, _as_member(one)) for name, one in estimator.estimators]
        if getattr(estimator, "final_estimator", None) is not None:
            estimator.final_estimator = _as_member(estimator.final_estimator)
        return Route(estimator)
    if isinstance(estimator, TransformedTargetRegressor):
        # Its default, LinearRegression, takes weights.
        route = Route(estimator) if estimator.regressor is None else open_route(estimator.regressor)
        return replace(route, transforms_target=True)
    if isinstance(estimator, FrozenEstimator) or has_fit_parameter(estimator, "sample_weight"):
        return Route(estimator)
    if attribute := _wrapped(estimator):
        return open_route(getattr(estimator, attribute))
    raise ValueError(
        f"estimator {type(estimator).__name__} takes no sample_weight in fit, so it cannot be "
        "trained for SERA. Choose a learner that does, or only tune this one with sera_scorer."
    )


def _through_steps(pipeline: Any) -> Route:
    if any(hasattr(step, "fit_resample") for _, step in pipeline.steps):
        raise ValueError(
            "estimator resamples the rows, so the weights would land on the wrong ones. Put the "
            "RelevanceWeightedRegressor after the resampler, as the pipeline's last step."
        )
    name, last = pipeline.steps[-1]
    route = open_route(last)
    return replace(route, prefix=f"{name}__{route.prefix}")


def _wrapped(estimator: Any) -> str | None:
    """The attribute with what a search or the like hands the arguments of `fit` on to."""
    names = ("estimator", "regressor")
    return next((name for name in names if getattr(estimator, name, None) is not None), None)


def _as_member(estimator: Any) -> Any:
    if estimator == "drop" or not open_route(estimator).prefix:
        return estimator
    if type(estimator) is Pipeline:
        return WeightedPipeline(**estimator.get_params(deep=False))
    if attribute := _wrapped(estimator):
        return estimator.set_params(**{attribute: _as_member(getattr(estimator, attribute))})
    raise ValueError(
        f"An ensemble in estimator cannot hand sample_weight to its {type(estimator).__name__}. "
        "Wrap each member in a RelevanceWeightedRegressor instead."
    )
