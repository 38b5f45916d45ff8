"""SERA, skill, the threshold-weighted error and utility as scikit-learn scores."""

import warnings
from dataclasses import fields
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
    return make_scorer(weighted_sera, greater_is_better=False, ph=as_relevance(ph, "ph"), step=step)


# Without routing, a search hands its training weights to any score whose signature names
# `sample_weight`. So this function and the other scores here take it only among their options.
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
    return make_scorer(weighted_skill, ph=as_relevance(ph, "ph"))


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
    return make_scorer(weighted_tw_mse, greater_is_better=False, ph=as_control(ph, "ph"))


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
    options: dict[str, Any] = {"ph": as_control(ph, "ph"), "metric": metric, "threshold": threshold}
    options |= {"beta": beta, "p": p, "tolerance": tolerance, "as_uba": as_uba}
    # Inside a search, a bad option would only show as NaN scores, so two cases are scored now.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        utility_score([0, 1], [0, 1], **options)
    return make_scorer(utility_score, **options)


def utility_score(y: Data, preds: Data, *, metric: str, **options: Any) -> float:
    return getattr(utility_scores(y, as_column(preds, "preds"), **options), metric)
