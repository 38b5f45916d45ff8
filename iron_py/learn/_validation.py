"""Making a weighted learner's own validation count relevance exactly once."""

import re
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import make_scorer
from sklearn.utils.validation import has_fit_parameter

from .._base.input import finite_target
from .._base.types import Data, Features, Floats
from .._relevance.control import Function
from . import _catboost
from ._forwarding import Route
from ._scorer import utility_score, weighted_sera, weighted_skill, weighted_tw_mse
from ._weights import Emphasis, case_weights

# The argument of fit that weights validation sets in XGBoost, LightGBM and scikit-learn.
SCIKIT_LEARN_KEYWORD = "sample_weight_val"
KEYWORDS = ("sample_weight_eval_set", "eval_sample_weight", SCIKIT_LEARN_KEYWORD)
# What learners call a validation set, such as eval_set, validation_data or X_val.
VALIDATION_SET = re.compile(
    r"(?i)(.*__)?([xy]_?)?(evals?|val|valid|validation|test|dev|holdout|watchlist)"
    r"(_?(sets?|data|datasets?|pool|[xy]))?"
)


def validation_weights(
    X: Features, params: dict[str, Any], route: Route, emphasis: Emphasis
) -> dict[str, Any]:
    """The arguments of `fit` that weight the validation sets in `params`, if there are any."""
    sets = [name for name, value in params.items() if _is_validation_set(name, value)]
    if not sets:
        return {}
    if route.transforms_target:
        raise ValueError(
            f"The target of {sets[0]} is in transformed units, so its relevance is unknown. Leave "
            "it out, or fit the learner yourself, with the sera_weights of the raw targets."
        )
    if _catboost.is_learner(route.learner) and sets == [f"{route.prefix}eval_set"]:
        pools = _catboost.validation_pools(X, params, route)
        weights = [_weigh(*_catboost.contents(one, sets[0]), emphasis, sets[0]) for one in pools]
        return {sets[0]: list(map(_catboost.reweighted, pools, weights))}
    keyword = next((one for one in KEYWORDS if has_fit_parameter(route.learner, one)), None)
    targets = _validation_targets(params, route.prefix)
    if keyword is None or not targets:
        raise ValueError(
            f"{sets[0]} cannot be weighted for {type(route.learner).__name__}, which would then "
            "validate on plain errors. Leave it out, or fit the learner yourself, with "
            "sera_weights for both the training and the validation rows."
        )
    name, single = route.prefix + keyword, keyword == SCIKIT_LEARN_KEYWORD
    given = params.get(name)
    if given is None:
        given = [None] * len(targets)
    elif single:
        given = [given]
    elif isinstance(given, dict):  # LightGBM also takes a dict from a set's position to weights.
        given = [given.get(position) for position in range(len(targets))]
    if len(given) != len(targets):
        raise ValueError(f"{name} must hold one vector for each of {len(targets)} validation sets.")
    weights = [_weigh(y, own, emphasis, name) for y, own in zip(targets, given, strict=True)]
    return {name: weights[0] if single else weights}


def _is_validation_set(name: str, value: Any) -> bool:
    """Whether an argument has the name of one, or its form: (X, y), or a list of such pairs."""
    if value is None or isinstance(value, int | float) or (isinstance(value, list) and not value):
        return False
    pair = value[0] if isinstance(value, list) else value
    paired = isinstance(pair, tuple) and len(pair) > 1 and getattr(pair[0], "ndim", 0) > 1
    return paired or bool(VALIDATION_SET.fullmatch(name))


def _validation_targets(params: dict[str, Any], prefix: str) -> list[Data]:
    if (pairs := params.get(f"{prefix}eval_set")) is not None:
        # LightGBM also takes a lone (X, y).
        lone = isinstance(pairs, tuple) and not all(isinstance(p, tuple | list) for p in pairs)
        return [y for _, y in ([pairs] if lone else pairs)]
    for name in ("eval_y", "y_val"):
        if (y := params.get(prefix + name)) is not None:
            return list(y) if name == "eval_y" and isinstance(y, tuple) else [y]
    return []


def _weigh(y: Data, own: Data, emphasis: Emphasis, name: str) -> Floats:
    y = finite_target(y, "The validation target")
    return case_weights(own, len(y), name=name) * emphasis(y)


def shield_scorers(estimator: Any, ph: Function, given: dict[str, Any], *, weighted: bool) -> None:
    """Keep the training weights, which hold relevance, from our scorers inside `estimator`.

    Early stopping hands them to its scorer unasked. `given` has the arguments of `fit`, and
    `weighted` says whether the cases have weights of their own.
    """
    params = estimator.get_params()
    parts = {"": estimator} | {f"{name}__": value for name, value in params.items()}
    transformed = tuple(
        prefix
        for prefix, part in parts.items()
        if isinstance(part, TransformedTargetRegressor) and (part.func or part.transformer)
    )

    def shielded(scoring: Any, name: str) -> Any:
        # Ours are ordinary scikit-learn scorers, so only their private attributes identify them.
        score, options = getattr(scoring, "_score_func", None), getattr(scoring, "_kwargs", {})
        if score not in (weighted_sera, weighted_skill, weighted_tw_mse, utility_score):
            return scoring
        if name.startswith(transformed) and options["ph"] == ph:
            raise ValueError(
                f"{name} would score the transformed target under a ph in raw units. Put the "
                "TransformedTargetRegressor inside the search, not around it."
            )
        if weighted and scoring.get_metadata_routing().consumes("score", ["sample_weight"]):
            raise ValueError(
                f"{name} asks for sample_weight, which here is mixed with relevance. Put the "
                "RelevanceWeightedRegressor inside the search, not around it."
            )
        if any(key.endswith(SCIKIT_LEARN_KEYWORD) and given[key] is not None for key in given):
            raise ValueError(
                f"{SCIKIT_LEARN_KEYWORD} cannot reach {name} apart from relevance. Use "
                "scoring='loss', which here follows SERA with the cases' own weights."
            )
        rises = score in (weighted_skill, utility_score)
        return make_scorer(without_weights, greater_is_better=rises, score=score, **options)

    for name, scoring in params.items():
        if name.split("__")[-1] != "scoring":
            continue
        if isinstance(scoring, dict):
            estimator.set_params(**{name: {k: shielded(one, name) for k, one in scoring.items()}})
        else:
            estimator.set_params(**{name: shielded(scoring, name)})


def without_weights(
    y: Data, preds: Data, *, score: Any = weighted_sera, sample_weight: Any = None, **options: Any
) -> float:
    options.pop("emphasis", None)
    return score(y, preds, **options)


# Scorers in older pickles use this name. They pass no `score`, and an `emphasis` that is ignored.
sera_without_emphasis = without_weights
