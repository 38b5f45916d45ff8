"""CatBoost's `Pool`, which holds features, a target and weights together.

CatBoost takes the weights of a validation set only inside a Pool. Nothing here imports the library:
whoever has one of its objects has imported it already.
"""

import sys
from typing import Any

import numpy as np

from .._base.types import Features, Floats, Numbers
from ._forwarding import Route

#: What a Pool must be told about its columns.
_COLUMN_KINDS = ("cat_features", "text_features", "embedding_features")


def is_pool(value: Any) -> bool:
    catboost = sys.modules.get("catboost")
    return catboost is not None and isinstance(value, catboost.Pool)


def is_learner(value: Any) -> bool:
    catboost = sys.modules.get("catboost")
    return catboost is not None and isinstance(value, catboost.CatBoost)


def target_of(pool: Any, name: str) -> Numbers:
    """The target in a Pool, which the user passed as the argument `name`."""
    if not pool.has_label():
        raise ValueError(f"{name} is a Pool without a target. Give it a label.")
    # A Pool rounds its target to float32. Keeping that type lets phi see that a rounded value
    # stands for a control point, which matters where relevance jumps.
    return np.asarray(pool.get_label(), dtype=np.float32)


def weights_of(pool: Any) -> Floats:
    """The cases' own weights in a Pool, which are all 1 if it was given none."""
    return np.asarray(pool.get_weight(), dtype=float)


def reweighted(pool: Any, weights: Floats) -> Any:
    """A copy of `pool` with these weights. `set_weight` alone would change the user's own Pool."""
    every_row = np.arange(pool.num_row())
    copy = pool.slice(every_row)
    return copy.set_weight(weights)


def validation_pools(X: Features, params: dict[str, Any], route: Route) -> list[Any]:
    """The `eval_set` among the arguments of `fit`, as a list of Pools."""
    eval_sets = params[f"{route.prefix}eval_set"]
    if not isinstance(eval_sets, list):
        eval_sets = [eval_sets]
    column_kinds = _column_kinds(X, params, route)

    pools = []
    for eval_set in eval_sets:
        if is_pool(eval_set):
            pools.append(eval_set)
        elif isinstance(eval_set, tuple) and len(eval_set) == 2:
            features, target = eval_set
            pools.append(sys.modules["catboost"].Pool(features, target, **column_kinds))
        else:
            raise ValueError("eval_set must be (X, y), a Pool, or a list of such, to be weighted.")
    return pools


def _column_kinds(X: Features, params: dict[str, Any], route: Route) -> dict[str, Any]:
    """Which training columns are categories, text or embeddings, as the arguments of a Pool."""
    if is_pool(X):
        return {
            "cat_features": X.get_cat_feature_indices(),
            "text_features": X.get_text_feature_indices(),
            "embedding_features": X.get_embedding_feature_indices(),
        }
    # The user may have named them in `fit`, or else when the learner was built.
    settings = route.learner.get_params()
    return {kind: params.get(route.prefix + kind, settings.get(kind)) for kind in _COLUMN_KINDS}
