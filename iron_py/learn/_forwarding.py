"""Getting weights through pipelines, searches and ensembles to the learners inside them.

A pipeline takes weights as "step__sample_weight", a search passes on any name, and an ensemble
passes on only "sample_weight". `open_route` works out the name for a nest of these. Metadata
routing cannot do it, as the user would have to request the weights on every learner inside.
"""

from dataclasses import dataclass, replace
from inspect import Parameter, signature
from typing import Any, Self

from sklearn.base import MetaEstimatorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._base.types import Data, Features
from ._layers import inner_attribute, layers


class NoRouteError(ValueError):
    """Weights cannot reach the learner."""


@dataclass(frozen=True)
class Route:
    """An argument of the outer `fit` reaches `learner` if its name starts with `prefix`."""

    learner: Any
    prefix: str = ""
    #: Whether the learner is trained on a transformed target.
    transforms_target: bool = False

    @property
    def weights_name(self) -> str:
        """The argument of the outer `fit` that reaches the learner as `sample_weight`."""
        return f"{self.prefix}sample_weight"


# Stored ensembles hold such pipelines, so this class keeps its module and name.
class WeightedPipeline(Pipeline):
    """A pipeline that takes `sample_weight` by that name, the only one an ensemble hands on."""

    def fit(
        self, X: Features, y: Data | None = None, sample_weight: Data | None = None, **params: Any
    ) -> Self:
        route = _route_through_steps(self)
        params[route.weights_name] = sample_weight
        return super().fit(X, y, **params)


def open_route(estimator: Any) -> Route:
    """Find the way to the learner. A voting or stacking ensemble counts as one learner.

    The members of such an ensemble are changed in place, so that they take weights. Pass a clone.
    """
    if isinstance(estimator, Pipeline) and not isinstance(estimator, WeightedPipeline):
        return _route_through_steps(estimator)
    if isinstance(estimator, VotingRegressor | StackingRegressor):
        _adapt_members(estimator)
        return Route(estimator)
    if isinstance(estimator, TransformedTargetRegressor):
        return _route_through_target_transformer(estimator)
    if isinstance(estimator, FrozenEstimator) or has_fit_parameter(estimator, "sample_weight"):
        return Route(estimator)

    attribute = inner_attribute(estimator)
    if attribute is None:
        raise NoRouteError(
            f"estimator {type(estimator).__name__} takes no sample_weight in fit, so it cannot be "
            "trained for SERA. Choose a learner that does, or only tune this one with sera_scorer."
        )
    return open_route(getattr(estimator, attribute))


def _route_through_steps(pipeline: Any) -> Route:
    if any(hasattr(step, "fit_resample") for _, step in pipeline.steps):
        raise NoRouteError(
            "estimator resamples the rows, so the weights would land on the wrong ones. Put the "
            "RelevanceWeightedRegressor after the resampler, as the pipeline's last step."
        )
    name, last_step = pipeline.steps[-1]
    route = open_route(last_step)
    return replace(route, prefix=f"{name}__{route.prefix}")


def _route_through_target_transformer(transformer: Any) -> Route:
    if transformer.regressor is None:  # It then uses LinearRegression, which takes weights.
        return Route(transformer, transforms_target=True)
    route = open_route(transformer.regressor)
    return replace(route, transforms_target=True)


def _adapt_members(ensemble: Any) -> None:
    """Make every member of a voting or stacking ensemble take `sample_weight` by that name."""
    ensemble.estimators = [(name, _adapted(member)) for name, member in ensemble.estimators]
    if isinstance(ensemble, StackingRegressor) and ensemble.final_estimator is not None:
        ensemble.final_estimator = _adapted(ensemble.final_estimator)


def _adapted(member: Any) -> Any:
    """A member of an ensemble, with a `WeightedPipeline` for any pipeline in the weights' way."""
    if member == "drop":
        return member
    if open_route(member).weights_name == "sample_weight":
        return member
    if type(member) is Pipeline:  # A subclass would lose its own behaviour if it were replaced.
        return WeightedPipeline(**member.get_params(deep=False))

    attribute = inner_attribute(member)
    if attribute is None:
        raise NoRouteError(
            f"An ensemble in estimator cannot hand sample_weight to its {type(member).__name__}. "
            "Wrap each member in a RelevanceWeightedRegressor instead."
        )
    inner = _adapted(getattr(member, attribute))
    return member.set_params(**{attribute: inner})


def is_frozen(estimator: Any) -> bool:
    """Whether no learner in `estimator` would be trained. Pass a clone, as for `open_route`."""
    learner = open_route(estimator).learner
    if isinstance(learner, WeightedPipeline):
        return is_frozen(learner[-1])
    if isinstance(learner, VotingRegressor):
        return _members_are_frozen(learner)
    if isinstance(learner, StackingRegressor):
        if learner.final_estimator is None:
            return False  # None stands for the stack's default final estimator, which is trained.
        return _members_are_frozen(learner) and is_frozen(learner.final_estimator)
    if isinstance(learner, BaggingRegressor):
        return any(isinstance(layer.estimator, FrozenEstimator) for layer in layers(learner))
    return isinstance(learner, FrozenEstimator)


def _members_are_frozen(ensemble: Any) -> bool:
    members = [member for _, member in ensemble.estimators if member != "drop"]
    return all(is_frozen(member) for member in members)


def weights_name(estimator: Any) -> str | None:
    """The argument of `fit` that hands weights to the learner, or None if it cannot take them.

    Unlike `open_route`, this also counts a learner whose `fit` takes any keyword.
    """
    try:
        return open_route(estimator).weights_name
    except NoRouteError:
        innermost = list(layers(estimator))[-1]
    if isinstance(innermost.estimator, MetaEstimatorMixin):
        return None  # Its keywords would only go on to members that cannot take them.
    parameters = signature(innermost.estimator.fit).parameters.values()
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
        return f"{innermost.prefix}sample_weight"
    return None
