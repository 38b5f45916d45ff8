"""Hyperband (Li, Jamieson, DeSalvo, Rostamizadeh and Talwalkar, 2017) as a scikit-learn search."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, ParameterSampler, RandomizedSearchCV, check_cv
from sklearn.utils import check_random_state, indexable
from sklearn.utils.metadata_routing import process_routing

from .._base.docs import shares_docs
from .._base.options import whole_number
from .._base.types import Data, Features, Floats

ONE_METRIC = "scoring must be one metric, which decides who advances. Choose one."


def hyperband_schedule(
    max_resources: int, eta: int = 3, min_resources: int = 1
) -> list[list[tuple[int, int]]]:
    r"""Hyperband's brackets, by Algorithm 1 of Li et al., in exact arithmetic.

    For resources from $r$ to $R$, let $S = \lfloor \log_\eta (R / r) \rfloor$. In bracket
    $s = S, \dots, 0$, rung $i = 0, \dots, s$ gives $n_i$ candidates the resource $r_i$:

    $$n = \left\lceil \frac{S + 1}{s + 1}\,\eta^s \right\rceil, \qquad
    n_i = \lfloor n / \eta^i \rfloor, \qquad r_i = \lfloor R / \eta^{s - i} \rfloor.$$

    Parameters
    ----------
    max_resources
        The last rung's resource, $R$.
    eta
        Each rung keeps one candidate in `eta`, and gives it `eta` times the resource.
    min_resources
        The least that a rung may get, $r$.

    Returns
    -------
    list
        For each bracket, a list of its rungs as (candidates, resource).

    References
    ----------
    Li, Jamieson, DeSalvo, Rostamizadeh and Talwalkar (2017), "Hyperband: a novel bandit-based
    approach to hyperparameter optimization".

    Examples
    --------
    >>> from iron_py.study import hyperband_schedule
    >>> [bracket[0] for bracket in hyperband_schedule(81)]
    [(81, 1), (34, 3), (15, 9), (8, 27), (5, 81)]
    """
    eta, least = whole_number(eta, "eta", 2), whole_number(min_resources, "min_resources", 1)
    most, s_max = whole_number(max_resources, "max_resources", least), 0
    while least * eta ** (s_max + 1) <= most:
        s_max += 1
    sizes = {s: ceil(Fraction(s_max + 1, s + 1) * eta**s) for s in range(s_max, -1, -1)}
    return [[(n // eta**i, most // eta ** (s - i)) for i in range(s + 1)] for s, n in sizes.items()]


class _NoWinner(Exception):
    """No last rung gave a score. Its argument is a candidate that reached one."""


@dataclass(frozen=True)
class _Folds:
    """Fixed folds, each with the first `limit` of its training rows."""

    pairs: list[tuple[Any, Any]]
    limit: int | None

    def split(self, *data: Data, **params: Any) -> list[tuple[Any, Any]]:
        return [(np.sort(train[: self.limit]), test) for train, test in self.pairs]


@shares_docs(hyperband_schedule)
@dataclass(eq=False, repr=False)
class HyperbandSearchCV(RandomizedSearchCV):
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

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from iron_py.study import HyperbandSearchCV
    >>> y = np.arange(36.0)
    >>> search = HyperbandSearchCV(Ridge(), {"alpha": [0.01, 1e4]}, min_resources=6, cv=2)
    >>> search.fit(y[:, None], y).best_params_
    {'alpha': 0.01}
    """

    # scikit-learn's search reads these four settings, which this class does not offer.
    verbose, pre_dispatch, return_train_score, multimetric_ = 0, "2*n_jobs", False, False

    estimator: Any
    param_distributions: Any
    _: KW_ONLY
    resource: str = "n_samples"
    max_resources: int | None = None
    min_resources: int | None = None
    eta: int = 3
    scoring: Any = None
    cv: Any = 5
    refit: bool | Callable[[dict[str, Any]], int] = True
    n_jobs: int | None = None
    error_score: Any = np.nan
    random_state: Any = 0

    @shares_docs(RandomizedSearchCV.fit)
    def fit(self, X: Features, y: Data | None = None, **params: Any) -> Self:
        """Search, and refit the winner on all rows."""
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError(ONE_METRIC)
        for stale in ("best_estimator_", "best_score_", "feature_names_in_"):
            self.__dict__.pop(stale, None)
        if isinstance(self.cv, Iterator):
            # An iterator can be read only once, but the base class reads the folds again.
            self.cv = list(self.cv)
        if get_config()["enable_metadata_routing"]:
            split_params = process_routing(self, "fit", **params)["splitter"]["split"]
        else:
            split_params = {"groups": params.get("groups")}
        X, y = indexable(X, y)
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        rng = check_random_state(self.random_state)
        # Each fold's training rows are shuffled once, so that a rung's rows include those of the
        # rung before. A separate generator does it, so the candidates do not depend on the folds.
        shuffler = check_random_state(rng.randint(2**31 - 1))
        folds = [(shuffler.permutation(a), b) for a, b in splitter.split(X, y, **split_params)]
        self.schedule_ = self._schedule(min(len(train) for train, _ in folds))
        # The base class calls `_run_search` without the data, so the folds are left here for it.
        self._plan = folds, rng
        try:
            return super().fit(X, y, **params)
        except _NoWinner as error:
            grid = {name: [value] for name, value in error.args[0].items()}
        finally:
            del self._plan
        # The search turned the learner's error into NaN. Trying one candidate again shows it.
        options = {"scoring": self.scoring, "cv": self.cv, "refit": False, "error_score": "raise"}
        GridSearchCV(self.estimator, grid, **options).fit(X, y, **params)
        raise ValueError("No candidate got a score. Pass error_score='raise' to see why.")

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        folds, rng = self._plan
        most, results, failure = self.schedule_[0][-1][1], None, None
        for bracket, rungs in enumerate(self.schedule_):
            # The sampler warns if the grid is smaller than the bracket, which is harmless here.
            with warnings.catch_warnings(action="ignore"):
                sampler = ParameterSampler(self.param_distributions, rungs[0][0], random_state=rng)
                candidates = list(sampler)
            for rung, (keep, amount) in enumerate(rungs):
                candidates, limit = candidates[:keep], None
                if self.resource != "n_samples":
                    candidates = [params | {self.resource: amount} for params in candidates]
                elif amount < most or self.max_resources is not None:
                    limit = amount
                place = {"bracket": bracket, "rung": rung, "n_resources": amount}
                columns = {name: [value] * len(candidates) for name, value in place.items()}
                try:
                    results = evaluate_candidates(
                        candidates, cv=_Folds(folds, limit), more_results=columns
                    )
                except ValueError as error:
                    if self.error_score == "raise" or "fits failed" not in str(error):
                        raise
                    # All fits may have failed for lack of rows, so the next rung is still tried.
                    warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                    failure = str(error)
                    continue
                order = _losses(results)[-len(candidates) :].argsort(kind="stable")
                candidates = [candidates[position] for position in order]

        if results is None:  # every fit failed, and the message quotes the learner's errors
            raise ValueError(failure)
        may_win = (self.resource != "n_samples") | (results["n_resources"] == most)
        losses = np.where(may_win, _losses(results), np.inf)
        if losses.min() == np.inf:
            raise _NoWinner(candidates[0])
        # The base class picks the winner from this same dict, so new ranks change its choice.
        results["rank_test_score"] = rankdata(losses, method="min")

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


def _losses(results: dict[str, Any]) -> Floats:
    """Lower is better, and a candidate that failed comes last."""
    if "mean_test_score" not in results:  # a callable gave several scores
        raise ValueError(ONE_METRIC)
    scores = results["mean_test_score"]
    return np.where(np.isnan(scores), np.inf, -scores)
