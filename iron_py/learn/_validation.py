"""Making a weighted learner's own validation count relevance exactly once."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import make_scorer
from sklearn.utils.validation import has_fit_parameter

from .._base.input import finite_vector
from .._base.types import Data, Floats
from ._forwarding import Route
from ._scorer import weighted_sera
from ._weights import Emphasis, case_weights, is_relevance

# The argument of fit that weights validation sets in XGBoost, LightGBM and scikit-learn.
SCIKIT_LEARN_KEYWORD = "sample_weight_val"
KEYWORDS = ("sample_weight_eval_set", "eval_sample_weight", SCIKIT_LEARN_KEYWORD)


def validation_weights(params: dict[str, Any], route: Route, emphasis: Emphasis) -> dict[str, Any]:
    """The argument of `fit` that weights the validation sets in `params`, if there are any."""
    keyword = next((one for one in KEYWORDS if has_fit_parameter(route.learner, one)), None)
    targets = _validation_targets(params, route.prefix)
    if keyword is None or not targets:
        return {}
    name, single = route.prefix + keyword, keyword == SCIKIT_LEARN_KEYWORD
    given = params.get(name)
    if route.transforms_target:
        if given is None:
            raise ValueError(
                "The validation target is in transformed units, so its relevance is unknown. "
                f"Pass {name}, with the sera_weights of the raw validation target."
            )
        return {}
    if given is None:
        given = [None] * len(targets)
    elif single:
        given = [given]
    elif isinstance(given, dict):  # LightGBM's other form, by position
        given = [given.get(position) for position in range(len(targets))]
    if len(given) != len(targets):
        raise ValueError(f"{name} must hold one vector for each of {len(targets)} validation sets.")
    weights = [_weigh(y, own, emphasis, name) for y, own in zip(targets, given, strict=True)]
    return {name: weights[0] if single else weights}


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
    y = finite_vector(y, "The validation target")
    own = np.ones(len(y)) if own is None else case_weights(own, len(y), name=name)
    if is_relevance(own, y, ph=emphasis.ph, step=emphasis.step):
        return own
    return own * emphasis(y)


def shield_scorers(estimator: Any, emphasis: Emphasis, *, own: Floats, y: Floats) -> None:
    """Keep relevance out of the weights that reach any `sera_scorer` inside `estimator`.

    Searches and early stopping hand their training weights to their scorer.
    """
    params = estimator.get_params()
    parts = {"": estimator} | {f"{name}__": value for name, value in params.items()}
    transformed = tuple(
        prefix
        for prefix, part in parts.items()
        if isinstance(part, TransformedTargetRegressor) and (part.func or part.transformer)
    )

    def shielded(scoring: Any, name: str) -> Any:
        if (options := getattr(scoring, "sera_options", None)) is None:
            return scoring
        if name.startswith(transformed) and options["ph"] == emphasis.ph:
            raise ValueError(
                f"{name} would score the transformed target under a ph in raw units. Put the "
                "TransformedTargetRegressor inside the search, not around it."
            )
        uniform = not np.ptp(own)
        # Under a target transformer, the scorer sees another y than the emphasis did.
        if not uniform and (name.startswith(transformed) or not emphasis(y).all()):
            raise ValueError(
                f"sample_weight cannot be told from relevance when it reaches {name}. Put the "
                "RelevanceWeightedRegressor inside the search, not around it."
            )
        options = options | {"emphasis": None if uniform else emphasis}
        return make_scorer(sera_without_emphasis, greater_is_better=False, **options)

    for name, scoring in params.items():
        if name.split("__")[-1] != "scoring":
            continue
        if isinstance(scoring, dict):
            estimator.set_params(**{name: {k: shielded(one, name) for k, one in scoring.items()}})
        else:
            estimator.set_params(**{name: shielded(scoring, name)})


def sera_without_emphasis(
    y: Data,
    preds: Data,
    *,
    emphasis: Emphasis | None,
    sample_weight: Floats | None = None,
    **options: Any,
) -> float:
    own = None if emphasis is None or sample_weight is None else sample_weight / emphasis(y)
    return weighted_sera(y, preds, sample_weight=own, **options)
