"""Hyperband (Li, Jamieson, DeSalvo, Rostamizadeh and Talwalkar, 2017) as a scikit-learn search."""

import warnings
from collections.abc import Callable
from fractions import Fraction
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, ParameterSampler, check_cv
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._input import Data, flag, whole_number


def hyperband_schedule(
    max_resources: int, eta: int = 3, min_resources: int = 1
) -> list[list[tuple[int, int]]]:
    """Each bracket's rungs, as (candidates, resource), by Algorithm 1 of Li et al.

    With `s_max = floor(log_eta(max_resources / min_resources))`, bracket `s` starts with
    `n = ceil((s_max + 1) / (s + 1) * eta**s)` candidates, and its rung `i` keeps
    `floor(n / eta**i)`. Resources are rounded down. All of this is exact arithmetic.

    Examples
    --------
    >>> [bracket[0] for bracket in hyperband_schedule(81)]
    [(81, 1), (34, 3), (15, 9), (8, 27), (5, 81)]
    """
    eta, least = whole_number(eta, "eta", 2), whole_number(min_resources, "min_resources", 1)
    most, s_max = whole_number(max_resources, "max_resources", least), 0
    while least * eta ** (s_max + 1) <= most:
        s_max += 1
    sizes = {s: ceil(Fraction(s_max + 1, s + 1) * eta**s) for s in range(s_max, -1, -1)}
    return [[(n // eta**i, most // eta ** (s - i)) for i in range(s + 1)] for s, n in sizes.items()]


def _delegated(method: str) -> Callable[..., Any]:
    def call(self: "HyperbandSearchCV", X: Data) -> Any:
        return getattr(self._refitted(), method)(X)

    call.__name__ = method
    return available_if(lambda self: hasattr(self.estimator, method))(call)


class HyperbandSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Random search that gives most of its budget to the candidates that start well.

    It runs every bracket of `hyperband_schedule`. All candidates meet the same validation
    folds, which stay whole, so no rare case is lost.

    Parameters
    ----------
    estimator, param_distributions, scoring, cv, refit, n_jobs, error_score
        As for `RandomizedSearchCV`, with one metric. A grid smaller than a bracket is tried whole.
    resource
        "n_samples" for training rows, or a whole-number parameter such as "n_estimators".
    max_resources
        The last rung's resource. A parameter needs it; for rows the default is all of each
        training fold.
    min_resources
        The least that a rung may get. The default is 1 for a parameter. For rows it is 1/81 of
        the most, raised toward 30 rows but not above a ninth.
    eta
        Each rung keeps one candidate in `eta`, and gives it `eta` times the resource.
    random_state
        Seeds the candidates and the rows drawn.

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_
        The winner. For rows, it is the best of the last rungs. For a parameter it is the best
        of any rung, with that rung's value, since more trees or epochs can overfit.
    cv_results_
        A row for each evaluation, with its "bracket", "rung" and "n_resources".
    schedule_
        The brackets, as `hyperband_schedule` gives them.
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        resource: str = "n_samples",
        max_resources: int | None = None,
        min_resources: int | None = None,
        eta: int = 3,
        scoring: Any = None,
        cv: Any = 5,
        refit: bool = True,
        n_jobs: int | None = None,
        error_score: Any = np.nan,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.param_distributions = param_distributions
        self.resource = resource
        self.max_resources = max_resources
        self.min_resources = min_resources
        self.eta = eta
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.n_jobs = n_jobs
        self.error_score = error_score
        self.random_state = random_state

    def fit(self, X: Data, y: Data = None, *, groups: Data = None, **fit_params: Any) -> Self:
        """Search, and refit the winner on all rows. `fit_params` go to the estimator."""
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError("scoring must be one metric, which decides who advances. Choose one.")
        refit, rng = flag(self.refit, "refit"), check_random_state(self.random_state)
        self.scorer_ = check_scoring(self.estimator, self.scoring)
        X, y, groups = indexable(X, y, groups)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        # Shuffled once, so that a rung's rows include those of the rung before.
        folds = [(rng.permutation(train), test) for train, test in splitter.split(X, y, groups)]
        self.n_splits_, self.schedule_ = len(folds), self._schedule(min(len(t) for t, _ in folds))
        most, rows, failure = self.schedule_[0][-1][1], list[dict[str, Any]](), None

        for bracket, rungs in enumerate(self.schedule_):
            with warnings.catch_warnings(action="ignore"):  # of a grid smaller than the bracket
                sampler = ParameterSampler(self.param_distributions, rungs[0][0], random_state=rng)
                candidates = list(sampler)
            for rung, (keep, amount) in enumerate(rungs):
                limit = None
                if self.resource != "n_samples":
                    candidates = [params | {self.resource: amount} for params in candidates]
                elif amount < most or self.max_resources is not None:
                    limit = amount
                splits = [(np.sort(train[:limit]), test) for train, test in folds]
                try:
                    found = self._evaluate(candidates[:keep], splits, X, y, fit_params)
                except ValueError as error:
                    if self.error_score == "raise" or "fits failed" not in str(error):
                        raise
                    # Too few rows for every candidate, say. The next rung may still work.
                    warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                    failure = error
                    continue
                place = {"bracket": bracket, "rung": rung, "n_resources": amount}
                rows += [row | place for row in found]
                candidates = [row["params"] for row in sorted(found, key=_loss)]

        losses = [
            _loss(row) if self.resource != "n_samples" or row["n_resources"] == most else np.inf
            for row in rows
        ]
        if min(losses, default=np.inf) == np.inf:
            raise failure or ValueError(
                "No candidate got a score. Pass error_score='raise' to see why."
            )
        self.cv_results_ = _as_columns(rows) | {"rank_test_score": rankdata(losses, method="min")}
        self.best_index_ = int(np.argmin(losses))
        self.best_params_: dict[str, Any] = rows[self.best_index_]["params"]
        self.best_score_ = -losses[self.best_index_]
        if refit:
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            self.best_estimator_ = best.fit(X, y, **fit_params)
        return self

    def _schedule(self, rows: int) -> list[list[tuple[int, int]]]:
        most, least = self.max_resources, self.min_resources
        spaces = self.param_distributions
        if self.resource == "n_samples":
            most = rows if most is None else whole_number(most, "max_resources", 1)
            if most > rows:
                raise ValueError(f"max_resources={most} exceeds a training fold's {rows} rows.")
            if least is None:
                least = max(1, most // 81, min(30, most // 9))
        elif self.resource not in self.estimator.get_params():
            raise ValueError(
                f"resource must be 'n_samples' or a parameter of estimator, not {self.resource!r}."
            )
        elif any(self.resource in s for s in (spaces if isinstance(spaces, list) else [spaces])):
            raise ValueError(f"resource {self.resource!r} is in param_distributions. Take it out.")
        elif most is None:
            raise ValueError(f"Pass max_resources, the largest {self.resource} to try.")
        schedule = hyperband_schedule(most, self.eta, 1 if least is None else least)
        if len(schedule) == 1:
            raise ValueError(
                f"max_resources ({most}) is less than eta times min_resources, so Hyperband would "
                "try a single candidate. Lower min_resources or eta."
            )
        return schedule

    def _evaluate(
        self, candidates: list[dict[str, Any]], splits: Any, X: Data, y: Data, fit_params: Any
    ) -> list[dict[str, Any]]:
        grid = [{name: [value] for name, value in params.items()} for params in candidates]
        shared = {name: getattr(self, name) for name in ("scoring", "n_jobs", "error_score")}
        search = GridSearchCV(self.estimator, grid, cv=splits, refit=False, **shared)
        results = search.fit(X, y, **fit_params).cv_results_
        keys = [key for key in results if not key.startswith(("param_", "rank_"))]
        return [{key: results[key][i] for key in keys} for i in range(len(candidates))]

    def _refitted(self) -> Any:
        message = "This %(name)s has no refitted estimator. Call fit, with refit=True."
        check_is_fitted(self, "best_estimator_", msg=message)
        return self.best_estimator_

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    decision_function = _delegated("decision_function")

    def score(self, X: Data, y: Data = None) -> float:
        """The winner's score under `scoring`."""
        best = self._refitted()
        return self.scorer_(best, X, y)

    @property
    def classes_(self) -> Any:
        return self._refitted().classes_

    @property
    def n_features_in_(self) -> int:
        return self._refitted().n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self._refitted().feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        for name in (
            "estimator_type",
            "input_tags",
            "target_tags",
            "regressor_tags",
            "classifier_tags",
        ):
            setattr(tags, name, getattr(inner, name))
        return tags


def _loss(row: dict[str, Any]) -> float:
    """Lower is better, and a candidate that failed comes last."""
    return np.inf if np.isnan(row["mean_test_score"]) else -float(row["mean_test_score"])


def _as_columns(rows: list[dict[str, Any]]) -> dict[str, Any]:
    columns: dict[str, Any] = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    params = columns["params"] = [row["params"] for row in rows]
    for name in dict.fromkeys(name for one in params for name in one):
        values = np.fromiter((one.get(name) for one in params), dtype=object)
        columns[f"param_{name}"] = np.ma.masked_array(values, [name not in one for one in params])
    return columns
