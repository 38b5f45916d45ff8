"""Keeping the training weights from our scorers inside a weighted learner.

Those weights hold relevance, and our scorers count relevance themselves. Early stopping hands the
weights to its scorer unasked, so relevance would count twice. Each of our scorers is therefore
replaced by one that takes the weights and ignores them. Other scorers stay, and get the weights.
"""

from dataclasses import dataclass
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import make_scorer

from .._relevance.control import Function
from ._layers import without_prefix
from ._scorer import recipe_of
from ._validation import without_weights


def shield_scorers(
    estimator: Any, ph: Function, *, has_case_weights: bool, has_validation_weights: bool
) -> None:
    """Replace our scorers in every `scoring` parameter inside `estimator`. Pass a clone."""
    shield = _Shield(
        ph=ph,
        transformed_prefixes=_transformed_prefixes(estimator),
        has_case_weights=has_case_weights,
        has_validation_weights=has_validation_weights,
    )
    for name, scoring in estimator.get_params().items():
        if without_prefix(name) != "scoring":
            continue
        if isinstance(scoring, dict):
            shielded = {metric: shield.around(scorer, name) for metric, scorer in scoring.items()}
        else:
            shielded = shield.around(scoring, name)
        estimator.set_params(**{name: shielded})


@dataclass(frozen=True)
class _Shield:
    """The facts about one fit that decide whether a scorer can give what its user meant."""

    #: The regressor's own relevance, which is in the raw target's units.
    ph: Function
    #: A parameter whose name starts with one of these sees a transformed target.
    transformed_prefixes: tuple[str, ...]
    #: Whether the user gave weights for the training rows.
    has_case_weights: bool
    #: Whether the user gave weights for the validation rows of scikit-learn's boosting.
    has_validation_weights: bool

    def around(self, scorer: Any, name: str) -> Any:
        """What to use in place of `scorer`, which was found in the parameter `name`."""
        recipe = recipe_of(scorer)
        if recipe is None:
            return scorer
        if name.startswith(self.transformed_prefixes) and recipe.options["ph"] == self.ph:
            raise ValueError(
                f"{name} would score the transformed target under a ph in raw units. Put the "
                "TransformedTargetRegressor inside the search, not around it."
            )
        if self.has_case_weights and _requests_weights(scorer):
            raise ValueError(
                f"{name} asks for sample_weight, which here is mixed with relevance. Put the "
                "RelevanceWeightedRegressor inside the search, not around it."
            )
        if self.has_validation_weights:
            raise ValueError(
                f"sample_weight_val cannot reach {name} apart from relevance. Use "
                "scoring='loss', which here follows SERA with the cases' own weights."
            )
        return make_scorer(
            without_weights,
            greater_is_better=recipe.greater_is_better,
            score=recipe.score,
            **recipe.options,
        )


def _requests_weights(scorer: Any) -> bool:
    """Whether the user has called `set_score_request(sample_weight=True)` on `scorer`."""
    routing = scorer.get_metadata_routing()
    return bool(routing.consumes("score", ["sample_weight"]))


def _transformed_prefixes(estimator: Any) -> tuple[str, ...]:
    """The prefixes of the parameters that lie inside a transformer of the target."""
    prefixes = []
    if _transforms_target(estimator):
        prefixes.append("")
    for name, value in estimator.get_params().items():
        if _transforms_target(value):
            prefixes.append(f"{name}__")
    return tuple(prefixes)


def _transforms_target(value: Any) -> bool:
    if not isinstance(value, TransformedTargetRegressor):
        return False
    return value.func is not None or value.transformer is not None
