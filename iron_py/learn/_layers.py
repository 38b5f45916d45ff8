"""Looking through the pipelines, searches and other wrappers that stand around a learner."""

from collections.abc import Iterator
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

#: What XGBoost, LightGBM, CatBoost and linear models call an amount that is added to a prediction.
_OFFSETS = ("base_margin", "init_score", "baseline", "offset")


class Layer(NamedTuple):
    """An estimator, and the prefix that an argument of the outermost `fit` needs to reach it."""

    estimator: Any
    prefix: str


def layers(estimator: Any, prefix: str = "") -> Iterator[Layer]:
    """Each estimator on the way from `estimator` to the learner, which comes last."""
    yield Layer(estimator, prefix)
    if isinstance(estimator, Pipeline):
        name, last_step = estimator.steps[-1]
        yield from layers(last_step, f"{prefix}{name}__")
        return
    attribute = inner_attribute(estimator)
    if attribute is not None:
        yield from layers(getattr(estimator, attribute), prefix)


def inner_attribute(estimator: Any) -> str | None:
    """The name of the attribute in which a search or another wrapper keeps its inner estimator."""
    for name in ("estimator", "regressor"):
        if getattr(estimator, name, None) is not None:
            return name
    return None


def without_prefix(name: str) -> str:
    """The name of an argument or a parameter as its own estimator knows it: "c" for "a__b__c"."""
    return name.split("__")[-1]


def groups_name(estimator: Any) -> str | None:
    """The argument of `fit` that hands groups to a search inside, if there is one."""
    for layer in layers(estimator):
        is_search = hasattr(layer.estimator, "cv") and hasattr(layer.estimator, "estimator")
        if is_search:
            return f"{layer.prefix}groups"
    return None


def prediction_inputs(estimator: Any, params: dict[str, Any], *, rows: int) -> list[str]:
    """The arguments among `params` that have a value for each row, which predictions need too."""
    if not params:
        return []
    needed = set(_OFFSETS)
    for layer in layers(estimator):
        if hasattr(layer.estimator, "predict"):
            needed.update(signature(layer.estimator.predict).parameters)
    needed.discard("sample_weight")  # Weights say how much a row counts, and not what it is.

    names = []
    for name, value in params.items():
        if without_prefix(name) in needed and _has_rows(value, rows):
            names.append(name)
    return names


def _has_rows(value: Any, rows: int) -> bool:
    shape = np.shape(value)
    return len(shape) > 0 and shape[0] == rows
