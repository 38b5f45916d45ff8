"""CatBoost takes validation weights only inside a `Pool`. Nothing here imports it."""

import sys
from typing import Any

import numpy as np

from .._base.types import Features, Floats, Numbers
from ._forwarding import Route

# What a Pool must be told about its columns.
COLUMN_KINDS = ("cat_features", "text_features", "embedding_features")


def is_pool(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("catboost"), "Pool", ()))


def is_learner(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("catboost"), "CatBoost", ()))


def contents(pool: Any, name: str) -> tuple[Numbers, Floats]:
    """The target, and the cases' own weights."""
    if not pool.has_label():
        raise ValueError(f"{name} is a Pool without a target. Give it a label.")
    # A Pool rounds its target to float32. Keeping that type lets phi see that a rounded value
    # stands for a control point, which matters where relevance jumps.
    target = np.asarray(pool.get_label(), dtype=np.float32)
    return target, np.asarray(pool.get_weight(), dtype=float)


def reweighted(pool: Any, weights: Floats) -> Any:
    """A copy, as `set_weight` would change the user's own Pool."""
    return pool.slice(np.arange(pool.num_row())).set_weight(weights)


def validation_pools(X: Features, params: dict[str, Any], route: Route) -> list[Any]:
    """The `eval_set` among the arguments of `fit`, as a list of Pools."""
    sets, settings = params[f"{route.prefix}eval_set"], route.learner.get_params()
    sets = sets if isinstance(sets, list) else [sets]
    if not all(is_pool(one) or (isinstance(one, tuple) and len(one) == 2) for one in sets):
        raise ValueError("eval_set must be (X, y), a Pool, or a list of such, to be weighted.")
    kinds = {kind: params.get(route.prefix + kind, settings.get(kind)) for kind in COLUMN_KINDS}
    if is_pool(X):
        kinds = {kind: getattr(X, f"get_{kind[:-1]}_indices")() for kind in COLUMN_KINDS}
    return [one if is_pool(one) else sys.modules["catboost"].Pool(*one, **kinds) for one in sets]
