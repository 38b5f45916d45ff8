"""Getting weights through pipelines, searches and ensembles to the learners inside them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from .._base.types import Data, Features

#: What XGBoost, LightGBM, CatBoost and linear models call an amount that is added to a prediction.
_OFFSETS = ("base_margin", "init_score", "baseline", "offset")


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
    """Find the way to the learner. Pass a clone, as ensembles are changed to hand weights on."""
    if isinstance(estimator, Pipeline) and not isinstance(estimator, WeightedPipeline):
        return _through_steps(estimator)
    if isinstance(estimator, VotingRegressor | StackingRegressor):
        estimator.estimators = [(name, _as_member(one)) for name, one in estimator.estimators]
        if getattr(estimator, "final_estimator", None) is not None:
            estimator.final_estimator = _as_member(estimator.final_estimator)
        return Route(estimator)
    if isinstance(estimator, TransformedTargetRegressor):
        # Without a regressor it uses LinearRegression, which takes weights.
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


def is_frozen(estimator: Any) -> bool:
    """Whether no learner in `estimator` would be trained. Pass a clone, as for `open_route`."""
    learner = open_route(estimator).learner
    if isinstance(learner, WeightedPipeline):
        return is_frozen(learner[-1])
    if isinstance(learner, VotingRegressor | StackingRegressor):
        members = [member for _, member in learner.estimators if member != "drop"]
        if isinstance(learner, StackingRegressor):
            members.append(learner.final_estimator)
        # A final estimator of None stands for the stack's default one, which is trained.
        return all(member is not None and is_frozen(member) for member in members)
    if isinstance(learner, BaggingRegressor):
        return any(isinstance(layer, FrozenEstimator) for _, layer in _layers(learner))
    return isinstance(learner, FrozenEstimator)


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
    """The name of the attribute in which a search or another wrapper keeps its inner estimator."""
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


def _layers(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each estimator on the way to the learner, with the prefix of the arguments that reach it."""
    yield prefix, estimator
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        yield from _layers(last, f"{prefix}{name}__")
    elif attribute := _wrapped(estimator):
        yield from _layers(getattr(estimator, attribute), prefix)


def groups_name(estimator: Any) -> str | None:
    """The argument of `fit` that hands groups to a search inside, if there is one."""
    for prefix, layer in _layers(estimator):
        if hasattr(layer, "cv") and hasattr(layer, "estimator"):
            return f"{prefix}groups"
    return None


def prediction_inputs(estimator: Any, params: dict[str, Any], *, rows: int) -> list[str]:
    """The arguments among `params` that have a value for each row, which predictions need too."""
    if not params:
        return []
    needed = set(_OFFSETS)
    for _, layer in _layers(estimator):
        if hasattr(layer, "predict"):
            needed.update(signature(layer.predict).parameters)
    needed.discard("sample_weight")  # Weights say how much a row counts, and not what it is.
    return [
        name
        for name, value in params.items()
        if name.split("__")[-1] in needed and np.shape(value)[:1] == (rows,)
    ]


def weights_name(estimator: Any) -> str | None:
    """The argument of `fit` that hands weights to the learner, if it can take them."""
    try:
        return f"{open_route(estimator).prefix}sample_weight"
    except ValueError:
        *_, (prefix, learner) = _layers(estimator)
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature(learner.fit).parameters.values())
        if takes_any and not isinstance(learner, MetaEstimatorMixin):
            return f"{prefix}sample_weight"
        return None
