"""Letting scikit-learn clone a CatBoost learner that has a list or a dict among its settings.

`clone` demands that a learner hand back the very objects that it was built with, and CatBoost
hands back copies. So each CatBoost learner is replaced by a copy that knows how to clone itself.
"""

from copy import copy
from functools import partial
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from . import _catboost


def clonable(value: Any) -> Any:
    """An estimator, or a setting of one, in a form that `clone` accepts. It is not changed."""
    if not _holds_catboost(value):
        return value
    if _catboost.is_learner(value):
        return _self_cloning(value)
    if isinstance(value, dict):
        return value | {key: clonable(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(clonable(part) for part in value)

    estimator = copy(value)
    for name, setting in value.get_params(deep=False).items():
        if _holds_catboost(setting):
            setattr(estimator, name, clonable(setting))
    return estimator


def _holds_catboost(value: Any) -> bool:
    """Whether `value` is a CatBoost learner, or has one inside it that `clone` would reach."""
    if _catboost.is_learner(value):
        return True
    return any(_holds_catboost(part) for part in _parts(value))


def _parts(value: Any) -> list[Any]:
    """What `clone` would clone inside `value`."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, BaseEstimator) and not isinstance(value, FrozenEstimator):
        settings = value.get_params(deep=False)
        return list(settings.values())
    return []


def _self_cloning(learner: Any) -> Any:
    """An unfitted copy with scikit-learn's hook for cloning, which CatBoost does not pickle."""
    unfitted = type(learner)(**learner.get_params())
    unfitted.__sklearn_clone__ = partial(_self_cloning, unfitted)
    return unfitted
