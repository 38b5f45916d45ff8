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
#: By default the first rung gets the rows divided by `_WIDEST_RATIO`. That is raised toward
#: `_ENOUGH_ROWS`, but not above the rows divided by `_NARROWEST_RATIO`.
_WIDEST_RATIO = 81
_NARROWEST_RATIO = 9
_ENOUGH_ROWS = 30
_SEED_LIMIT = 2**31 - 1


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
    eta = whole_number(eta, "eta", 2)
    least = whole_number(min_resources, "min_resources", 1)
    most = whole_number(max_resources, "max_resources", least)
    s_max = 0
    while least * eta ** (s_max + 1) <= most:
        s_max += 1
    brackets = []
    for s in range(s_max, -1, -1):
        n = ceil(Fraction(s_max + 1, s + 1) * eta**s)
        rungs = [(n // eta**i, most // eta ** (s - i)) for i in range(s + 1)]
        brackets.append(rungs)
    return brackets


class _NoWinnerError(Exception):
    """No last rung gave a score."""

    def __init__(self, finalist: dict[str, Any]) -> None:
        super().__init__(finalist)
        #: The parameters of a candidate that reached a last rung.
        self.finalist = finalist


class _AllFitsFailedError(Exception):
    """No fit of a rung worked. The message quotes the learner's errors."""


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
    verbose = 0
    pre_dispatch = "2*n_jobs"
    return_train_score = False
    multimetric_ = False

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
        X, y = indexable(X, y)
        rng = check_random_state(self.random_state)
        folds = self._shuffled_folds(X, y, params, seed=rng.randint(_SEED_LIMIT))
        fewest_rows = min(len(train) for train, _ in folds)
        self.schedule_ = self._schedule(fewest_rows)
        # The base class calls `_run_search` without the data, so the folds are left here for it.
        self._plan = (folds, rng)
        try:
            return super().fit(X, y, **params)
        except _NoWinnerError as error:
            finalist = error.finalist
        finally:
            del self._plan
        # The search turned the learner's error into NaN. Trying one candidate again shows it.
        grid = {name: [value] for name, value in finalist.items()}
        retry = GridSearchCV(
            self.estimator, grid, scoring=self.scoring, cv=self.cv, refit=False, error_score="raise"
        )
        retry.fit(X, y, **params)
        raise ValueError("No candidate got a score. Pass error_score='raise' to see why.")

    def _shuffled_folds(
        self, X: Features, y: Data | None, params: dict[str, Any], seed: int
    ) -> list[tuple[Any, Any]]:
        """The folds of `cv`, each with its training rows in random order.

        They are shuffled once, so that a rung's rows include those of the rung before. A separate
        generator does it, so the candidates do not depend on the folds.
        """
        if get_config()["enable_metadata_routing"]:
            split_params = process_routing(self, "fit", **params)["splitter"]["split"]
        else:
            split_params = {"groups": params.get("groups")}
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        shuffler = check_random_state(seed)
        folds = []
        for train, test in splitter.split(X, y, **split_params):
            folds.append((shuffler.permutation(train), test))
        return folds

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        """Run every bracket. `evaluate_candidates` returns the results of all its calls so far."""
        folds, rng = self._plan
        results = None
        failure = None
        for bracket, rungs in enumerate(self.schedule_):
            n_starters, _ = rungs[0]
            candidates = self._draw(n_starters, rng)
            for rung, (n_kept, amount) in enumerate(rungs):
                candidates = [self._with_resource(params, amount) for params in candidates[:n_kept]]
                cv = _Folds(folds, self._row_limit(amount))
                place = {"bracket": bracket, "rung": rung, "n_resources": amount}
                try:
                    results = self._evaluate_rung(evaluate_candidates, candidates, cv, place)
                except _AllFitsFailedError as error:
                    # The fits may have failed for lack of rows, so the next rung is still tried.
                    failure = str(error)
                    warnings.warn(failure, FitFailedWarning, stacklevel=2)
                    continue
                rung_losses = _losses(results)[-len(candidates) :]
                best_first = rung_losses.argsort(kind="stable")
                candidates = [candidates[position] for position in best_first]
        if results is None:
            raise ValueError(failure)
        self._rank(results, finalist=candidates[0])

    def _draw(self, count: int, rng: np.random.RandomState) -> list[dict[str, Any]]:
        # The sampler warns if the grid is smaller than the bracket, which is harmless here.
        with warnings.catch_warnings(action="ignore"):
            return list(ParameterSampler(self.param_distributions, count, random_state=rng))

    def _with_resource(self, params: dict[str, Any], amount: int) -> dict[str, Any]:
        if self.resource == "n_samples":
            return params
        return params | {self.resource: amount}

    def _last_amount(self) -> int:
        """The resource of a last rung, which is the same in every bracket."""
        _, amount = self.schedule_[0][-1]
        return amount

    def _row_limit(self, amount: int) -> int | None:
        """How many training rows a rung may use, or None for all."""
        if self.resource != "n_samples":
            return None
        # The schedule follows the smallest fold, but by default a last rung uses each fold whole.
        if self.max_resources is None and amount == self._last_amount():
            return None
        return amount

    def _evaluate_rung(
        self,
        evaluate_candidates: Callable[..., dict[str, Any]],
        candidates: list[dict[str, Any]],
        cv: _Folds,
        place: dict[str, int],
    ) -> dict[str, Any]:
        """Score the candidates, and record the rung's `place` beside each in `cv_results_`."""
        columns = {name: [value] * len(candidates) for name, value in place.items()}
        try:
            return evaluate_candidates(candidates, cv=cv, more_results=columns)
        except ValueError as error:
            # scikit-learn has no type for this error. Only its text tells it from a wrong
            # parameter name or a faulty scorer, which must stop the search.
            if self.error_score != "raise" and "fits failed" in str(error):
                raise _AllFitsFailedError(str(error)) from error
            raise

    def _rank(self, results: dict[str, Any], finalist: dict[str, Any]) -> None:
        """Rewrite the ranks in `results`, by which the base class picks the winner."""
        losses = _losses(results)
        if self.resource == "n_samples":
            in_last_rung = results["n_resources"] == self._last_amount()
            losses = np.where(in_last_rung, losses, np.inf)
        if losses.min() == np.inf:
            raise _NoWinnerError(finalist)
        results["rank_test_score"] = rankdata(losses, method="min")

    def _schedule(self, rows: int) -> list[list[tuple[int, int]]]:
        if self.resource == "n_samples":
            most = self._most_rows(rows)
            enough = min(_ENOUGH_ROWS, most // _NARROWEST_RATIO)
            default_least = max(1, most // _WIDEST_RATIO, enough)
        else:
            most = self._most_of_parameter()
            default_least = 1
        least = default_least if self.min_resources is None else self.min_resources
        schedule = hyperband_schedule(most, self.eta, least)
        if len(schedule) == 1:
            raise ValueError(
                f"max_resources ({most}) is less than eta times min_resources, so Hyperband would "
                "try a single candidate. Lower min_resources or eta."
            )
        return schedule

    def _most_rows(self, rows: int) -> int:
        if self.max_resources is None:
            return rows
        most = whole_number(self.max_resources, "max_resources", 1)
        if most > rows:
            raise ValueError(f"max_resources={most} exceeds a training fold's {rows} rows.")
        return most

    def _most_of_parameter(self) -> int:
        """`max_resources`, after checking that the parameter can serve as the resource."""
        if self.resource not in self.estimator.get_params():
            raise ValueError(
                f"resource must be 'n_samples' or a parameter of estimator, not {self.resource!r}."
            )
        spaces = self.param_distributions
        if not isinstance(spaces, list):
            spaces = [spaces]
        if any(self.resource in space for space in spaces):
            raise ValueError(f"resource {self.resource!r} is in param_distributions. Take it out.")
        if self.max_resources is None:
            raise ValueError(f"Pass max_resources, the largest {self.resource} to try.")
        return self.max_resources


def _losses(results: dict[str, Any]) -> Floats:
    """Each evaluation's score, negated so that lower is better. A failure's is infinite."""
    # The column has another name if a callable `scoring` gave several scores.
    if "mean_test_score" not in results:
        raise ValueError(ONE_METRIC)
    scores = results["mean_test_score"]
    return np.where(np.isnan(scores), np.inf, -scores)
