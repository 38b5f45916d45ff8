"""Weighting a learner's validation sets as its training rows are weighted.

A learner that stopped early on unweighted errors would stop at the wrong time. So the sets that
XGBoost, LightGBM, CatBoost and scikit-learn take are weighted, and any other is refused.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from .._base.input import finite_target
from .._base.types import Data, Features, Floats
from . import _catboost
from ._forwarding import Route
from ._layers import without_prefix
from ._scorer import weighted_sera
from ._weights import Emphasis, case_weights

#: The arguments of `fit` that hold the validation sets which can be weighted.
_KNOWN_SETS = ("eval_set", "eval_X", "eval_y", "X_val", "y_val")
#: The argument of `fit` in which scikit-learn takes the weights of its one validation set.
_WEIGHTS_OF_ONE_SET = "sample_weight_val"
#: The arguments in which XGBoost and LightGBM take a list with the weights of each set.
_WEIGHTS_OF_EACH_SET = ("sample_weight_eval_set", "eval_sample_weight")

#: Other learners name a validation set by one word from each of these three rows, as in "X_valid"
#: or "validation_data". Such names serve only to refuse the set, and never to weight it.
_WORDS_OF_OTHER_NAMES = (
    ("", "x", "y"),
    ("eval", "evals", "val", "valid", "validation", "test", "dev", "holdout", "watchlist"),
    ("", "x", "y", "set", "sets", "data", "dataset", "datasets", "pool"),
)
_OTHER_NAMES = {"".join(words) for words in product(*_WORDS_OF_OTHER_NAMES)}


def validation_weights(
    X: Features, params: dict[str, Any], route: Route, emphasis: Emphasis
) -> dict[str, Any]:
    """The arguments of `fit` that weight the validation sets in `params`, if there are any."""
    names = [name for name, value in params.items() if _is_validation_set(name, value)]
    if not names:
        return {}
    if route.transforms_target:
        raise ValueError(
            f"The target of {names[0]} is in transformed units, so its relevance is unknown. Leave "
            "it out, or fit the learner yourself, with the sera_weights of the raw targets."
        )
    _refuse_unknown_sets(names, route)

    eval_set = f"{route.prefix}eval_set"
    if _catboost.is_learner(route.learner) and names == [eval_set]:
        pools = _catboost.validation_pools(X, params, route)
        return {eval_set: [_weighted_pool(pool, emphasis, eval_set) for pool in pools]}

    keyword = _weights_keyword(route.learner)
    targets = _validation_targets(params, route.prefix)
    if keyword is None or not targets:
        raise _cannot_weight(names[0], route)
    name = route.prefix + keyword
    if keyword == _WEIGHTS_OF_ONE_SET:
        return {name: _weights_of_one_set(targets, params.get(name), emphasis, name)}
    return {name: _weights_of_each_set(targets, params.get(name), emphasis, name)}


def has_validation_weights(params: dict[str, Any]) -> bool:
    """Whether the user gave weights for the validation set of scikit-learn's boosting."""
    for name, value in params.items():
        if without_prefix(name) == _WEIGHTS_OF_ONE_SET and value is not None:
            return True
    return False


def _is_validation_set(name: str, value: Any) -> bool:
    """Whether an argument has the name of one, or its form: (X, y), or a list of such pairs."""
    if value is None or isinstance(value, int | float):
        return False
    if isinstance(value, list):
        if not value:
            return False
        value = value[0]
    letters = without_prefix(name).replace("_", "").lower()
    return letters in _OTHER_NAMES or _starts_with_features(value)


def _starts_with_features(value: Any) -> bool:
    """Whether `value` is a tuple such as (X, y), whose first item is a matrix."""
    if not isinstance(value, tuple) or len(value) < 2:
        return False
    return getattr(value[0], "ndim", 0) > 1


def _refuse_unknown_sets(names: list[str], route: Route) -> None:
    known_names = [route.prefix + name for name in _KNOWN_SETS]
    for name in names:
        if name not in known_names:
            raise _cannot_weight(name, route)


def _cannot_weight(name: str, route: Route) -> ValueError:
    return ValueError(
        f"{name} cannot be weighted for {type(route.learner).__name__}, which would then "
        "validate on plain errors. Leave it out, or fit the learner yourself, with "
        "sera_weights for both the training and the validation rows."
    )


def _weights_keyword(learner: Any) -> str | None:
    """The argument in which `learner` takes the weights of validation sets, if it has one."""
    for keyword in (*_WEIGHTS_OF_EACH_SET, _WEIGHTS_OF_ONE_SET):
        if has_fit_parameter(learner, keyword):
            return keyword
    return None


def _validation_targets(params: dict[str, Any], prefix: str) -> list[Data]:
    """The target of each validation set among the arguments of `fit`."""
    eval_set = params.get(f"{prefix}eval_set")
    if eval_set is not None:
        pairs = [eval_set] if _is_lone_pair(eval_set) else eval_set
        return [y for _, y in pairs]

    eval_y = params.get(f"{prefix}eval_y")
    if isinstance(eval_y, tuple):  # LightGBM takes several targets as a tuple.
        return list(eval_y)
    if eval_y is not None:
        return [eval_y]

    y_val = params.get(f"{prefix}y_val")
    return [] if y_val is None else [y_val]


def _is_lone_pair(eval_set: Any) -> bool:
    """Whether `eval_set` is one (X, y), which LightGBM takes in place of a list of them."""
    if not isinstance(eval_set, tuple):
        return False
    return not all(isinstance(item, tuple | list) for item in eval_set)


def _weighted_pool(pool: Any, emphasis: Emphasis, name: str) -> Any:
    target = _catboost.target_of(pool, name)
    weights = _weights_for(target, _catboost.weights_of(pool), emphasis, name)
    return _catboost.reweighted(pool, weights)


def _weights_of_one_set(targets: list[Data], given: Any, emphasis: Emphasis, name: str) -> Floats:
    """The value of the argument `name`, in which the user may have `given` case weights."""
    if len(targets) > 1:
        raise ValueError(f"{name} can weight one validation set, not {len(targets)}. Pass one.")
    return _weights_for(targets[0], given, emphasis, name)


def _weights_of_each_set(
    targets: list[Data], given: Any, emphasis: Emphasis, name: str
) -> list[Floats]:
    """The value of the argument `name`, in which the user may have `given` case weights."""
    if given is None:
        given = [None] * len(targets)
    elif isinstance(given, dict):  # LightGBM also takes a dict from a set's position to weights.
        given = [given.get(position) for position in range(len(targets))]
    if len(given) != len(targets):
        raise ValueError(f"{name} must hold one vector for each of {len(targets)} validation sets.")

    weights = []
    for target, own_weights in zip(targets, given, strict=True):
        weights.append(_weights_for(target, own_weights, emphasis, name))
    return weights


def _weights_for(y: Data, own_weights: Data | None, emphasis: Emphasis, name: str) -> Floats:
    """The weights of one validation set's rows."""
    target = finite_target(y, "The validation target")
    return case_weights(own_weights, len(target), name=name) * emphasis(target)


def without_weights(
    y: Data,
    preds: Data,
    *,
    score: Callable[..., float] = weighted_sera,
    sample_weight: Data | None = None,
    **options: Any,
) -> float:
    """`score`, with any `sample_weight` ignored. _inner_scorers.py makes scorers of this.

    Stored models name it in this module. The oldest of them call it `sera_without_emphasis`, pass
    no `score`, and pass an `emphasis`, which is ignored too.
    """
    options.pop("emphasis", None)
    return score(y, preds, **options)


sera_without_emphasis = without_weights
