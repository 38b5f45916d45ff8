"""SERA, skill, the threshold-weighted error and utility as scikit-learn scorers.

Each scorer is made by `make_scorer` from one of the score functions here. Stored scorers name those
functions, so they keep their names and this module.

Without metadata routing, a search hands its training weights to any score function that has a
parameter named `sample_weight`. Those weights may hold relevance already. So the score functions
take `sample_weight` only among their `**options`, where it arrives only if it was asked for.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal

from sklearn.metrics import make_scorer

from .._base.docs import shares_docs
from .._base.input import as_column
from .._base.options import choice
from .._base.types import Data
from .._base.warning import RelevanceWarning
from .._relevance.control import Control, Relevance, as_control, as_relevance
from .._reports.options import DEFAULT_STEP, checked_step
from .._reports.sera import sera, tw_mse
from .._reports.skill import skill
from .._reports.utility import UtilityScores, utility_scores


@dataclass(frozen=True)
class ScorerRecipe:
    """What one of our scorers is made from.

    scikit-learn has no public way to look inside a scorer, so each of ours carries its recipe.
    """

    score: Callable[..., float]
    options: dict[str, Any]
    greater_is_better: bool

    def scorer(self) -> Any:
        scorer = make_scorer(self.score, greater_is_better=self.greater_is_better, **self.options)
        scorer.iron_py_recipe = self
        return scorer


def recipe_of(scoring: Any) -> ScorerRecipe | None:
    """The recipe of one of our scorers, or None for any other value of a `scoring` parameter."""
    if hasattr(scoring, "iron_py_recipe"):
        return scoring.iron_py_recipe
    return _recipe_of_stored(scoring)


def _recipe_of_stored(scoring: Any) -> ScorerRecipe | None:
    """The recipe of a scorer that was pickled before scorers carried one.

    The three keys are those that such pickles hold, whichever scikit-learn opens them.
    """
    state = getattr(scoring, "__dict__", {})
    score = state.get("_score_func")
    if score not in (weighted_sera, weighted_skill, weighted_tw_mse, utility_score):
        return None
    return ScorerRecipe(score, state["_kwargs"], greater_is_better=state["_sign"] > 0)


def sera_scorer(ph: Relevance, *, step: float | None = DEFAULT_STEP) -> Any:
    """A scorer that gives minus SERA, for `cross_validate`, `GridSearchCV` and the like.

    It uses `ph` on every fold and fits nothing. To fit relevance on each training fold, use
    the `score` of a `RelevanceWeightedRegressor`.

    Called with `sample_weight`, the cases' own weights, it multiplies each case's part of SERA.
    A search's training weights may hold relevance already, so they reach it only by metadata
    routing, after `set_score_request(sample_weight=True)`.

    Parameters
    ----------
    ph, step
        As for `sera`.

    Returns
    -------
    scorer
        To pass as `scoring`. Higher is better.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from iron_py import phi_control
    >>> from iron_py.learn import sera_scorer
    >>> X, y = [[0], [0]], [0, 10]
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> round(sera_scorer(ph)(DummyRegressor().fit(X, y), X, y), 4)
    -25.0125
    """
    checked_step(step)  # Inside a search, a bad step would only show as NaN scores.
    options = {"ph": as_relevance(ph, "ph"), "step": step}
    return ScorerRecipe(weighted_sera, options, greater_is_better=False).scorer()


def weighted_sera(y: Data, preds: Data, **options: Any) -> float:
    return sera(y, as_column(preds, "preds"), **options)


@shares_docs(sera_scorer)
def skill_scorer(ph: Relevance) -> Any:
    """A scorer that gives `skill`, so that a search finds the model that knows the most.

    Skill ignores the scale of the predictions, so check the winner's MSE too, or calibrate it. It
    takes `sample_weight` as `sera_scorer` does.

    Parameters
    ----------
    ph
        As for `skill`. It serves every fold.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> from iron_py import learn, phi_control
    >>> X, y = [[1], [2], [3], [4], [5], [7], [30]], [1, 2, 3, 4, 5, 7, 30]
    >>> learn.skill_scorer(phi_control(y))(Ridge(alpha=1000).fit(X, y), X, y)
    1.0
    """
    options = {"ph": as_relevance(ph, "ph")}
    return ScorerRecipe(weighted_skill, options, greater_is_better=True).scorer()


def weighted_skill(y: Data, preds: Data, **options: Any) -> float:
    return skill(y, as_column(preds, "preds"), **options)


@shares_docs(sera_scorer)
def tw_mse_scorer(ph: Control) -> Any:
    """A scorer that gives minus `tw_mse`, which is least for the true mean.

    It takes `sample_weight` as `sera_scorer` does.

    Parameters
    ----------
    ph
        As for `tw_mse`.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from iron_py import learn, phi_range
    >>> X, y = [[0], [0]], [0, 10]
    >>> learn.tw_mse_scorer(phi_range(None, [[0, 1], [10, 1]]))(DummyRegressor().fit(X, y), X, y)
    -25.0
    """
    options = {"ph": as_control(ph, "ph")}
    return ScorerRecipe(weighted_tw_mse, options, greater_is_better=False).scorer()


def weighted_tw_mse(y: Data, preds: Data, **options: Any) -> float:
    return tw_mse(y, as_column(preds, "preds"), **options)


@shares_docs(sera_scorer)
def utility_scorer(
    ph: Control,
    *,
    metric: Literal["f", "precision", "recall", "mean", "normalised"] = "f",
    threshold: float = 1,
    beta: float = 1,
    p: float = 0.5,
    tolerance: float | None = None,
    as_uba: bool = False,
) -> Any:
    """A scorer that gives one of the `utility_scores`, for `cross_validate` and the searches.

    It takes `sample_weight` as `sera_scorer` does.

    Parameters
    ----------
    ph, threshold, beta, p, tolerance, as_uba
        As for `utility_scores`. `ph` serves every fold.
    metric
        The field of `UtilityScores` to give.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from iron_py import phi_control
    >>> from iron_py.learn import utility_scorer
    >>> X, y = [[1], [2], [3], [4], [5], [7], [30]], [1, 2, 3, 4, 5, 7, 30]
    >>> round(utility_scorer(phi_control(y))(LinearRegression().fit(X, y), X, y), 6)
    1.0
    """
    choice(metric, "metric", [field.name for field in fields(UtilityScores)])
    options: dict[str, Any] = {
        "ph": as_control(ph, "ph"),
        "metric": metric,
        "threshold": threshold,
        "beta": beta,
        "p": p,
        "tolerance": tolerance,
        "as_uba": as_uba,
    }
    # Inside a search, a bad option would only show as NaN scores, so two cases are scored now.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        utility_score([0, 1], [0, 1], **options)
    return ScorerRecipe(utility_score, options, greater_is_better=True).scorer()


def utility_score(y: Data, preds: Data, *, metric: str, **options: Any) -> float:
    scores = utility_scores(y, as_column(preds, "preds"), **options)
    return getattr(scores, metric)
