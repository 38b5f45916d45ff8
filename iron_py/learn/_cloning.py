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
    parts = {key: clonable(part) for key, part in _parts(value).items() if _holds_catboost(part)}
    if isinstance(value, dict):
        return value | parts
    if isinstance(value, list | tuple):
        return type(value)(parts.get(place, part) for place, part in enumerate(value))
    estimator = copy(value)
    for name, part in parts.items():
        setattr(estimator, name, part)
    return estimator


def _parts(value: Any) -> dict[Any, Any]:
    """What `clone` would clone inside `value`, by name or position."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, BaseEstimator) and not isinstance(value, FrozenEstimator):
        return value.get_params(deep=False)
    return {}


def _holds_catboost(value: Any) -> bool:
    return _catboost.is_learner(value) or any(map(_holds_catboost, _parts(value).values()))


def _self_cloning(learner: Any) -> Any:
    """An unfitted copy. CatBoost leaves the added method out of its pickles."""
    unfitted = type(learner)(**learner.get_params())
    unfitted.__sklearn_clone__ = partial(_self_cloning, unfitted)
    return unfitted
