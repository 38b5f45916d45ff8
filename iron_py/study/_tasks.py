"""The units of a study's work. Each gives plain JSON, and depends only on its arguments."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import ParameterGrid, RepeatedKFold

from .._control import PhiControl
from .._input import Floats, finite_vector
from .._relevance import phi_control
from .._sera import sera
from .._standard import mse
from .._warning import RelevanceWarning
from ..learn import sera_scorer
from ._hyperband import HyperbandSearchCV
from ._runner import Failure


class Table(NamedTuple):
    X: Any
    y: Floats

    def rows(self, positions: Any) -> "Table":
        return Table(self.X.iloc[positions], self.y[positions])


def _folds(seed: int) -> Any:
    return RepeatedKFold(n_splits=5, n_repeats=2, random_state=seed)


def fit_and_score(model: Any, train: Table, test: Table, ph: PhiControl) -> dict[str, Any]:
    preds = finite_vector(clone(model).fit(*train).predict(test.X), "The prediction")
    result = sera(test.y, preds, ph=ph, return_err=True)
    return {"mse": mse(test.y, preds), "sera": result.sera, "ser": result.errors.tolist()}


def cross_validate_grid(
    estimator: Any, grid: Any, data: Table, relevance: PhiControl | dict[str, Any], seed: int
) -> list[Any]:
    """Each candidate's mean scores over 2x5 folds, or its `Failure`.

    `relevance` is a control, or the options for fitting one on each training fold.
    """
    folds = [(data.rows(train), data.rows(test)) for train, test in _folds(seed).split(data.y)]
    # These warnings come once for each data set, not for each of its folds.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        controls = [
            relevance if isinstance(relevance, PhiControl) else phi_control(train.y, **relevance)
            for train, _ in folds
        ]
    results: list[Any] = []
    for params in ParameterGrid(grid):
        try:
            model = configured(estimator, params, seed)
            scores = [fit_and_score(model, *f, ph) for f, ph in zip(folds, controls, strict=True)]
            results.append({k: np.mean([s[k] for s in scores], axis=0).tolist() for k in scores[0]})
        except Exception as error:
            # A mean over the folds that happened to work could win unfairly, so there is none.
            results.append(Failure.of(error))
    return results


def hyperband(
    estimator: Any, space: Any, train: Table, test: Table, ph: PhiControl, seed: int
) -> dict[str, Any]:
    """Hyperband's winner on `train`, with rungs of a ninth, a third and all of the rows."""
    search = HyperbandSearchCV(
        configured(estimator, {}, seed),
        space,
        min_resources=int(0.8 * len(train.y)) // 9,
        scoring=sera_scorer(ph),
        cv=_folds(seed),
        refit=False,
        random_state=seed,
    )
    with warnings.catch_warnings():  # failures are counted below instead
        warnings.simplefilter("ignore", FitFailedWarning)
        warnings.filterwarnings("ignore", "One or more of the test scores|Scoring failed")
        search.fit(*train)
    scores = fit_and_score(configured(estimator, search.best_params_, seed), train, test, ph)
    return scores | {
        "params": describe(search.best_params_),
        "cv_sera": -search.best_score_,
        "failed": int((~np.isfinite(search.cv_results_["mean_test_score"])).sum()),
    }


def configured(estimator: Any, params: dict[str, Any], seed: int) -> Any:
    """A copy with these parameters, and with `seed` wherever it has none of its own."""
    model = clone(estimator).set_params(**clone(params, safe=False))
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    return model.set_params(**dict.fromkeys(unseeded, seed))


def describe(params: dict[str, Any]) -> str:
    """Parameters as text, without the names of pipeline steps where that stays unambiguous."""
    short = {name.rpartition("__")[2]: value for name, value in params.items()}
    named = short if len(short) == len(params) else params
    return ", ".join(f"{name}={value}" for name, value in sorted(named.items()))
