"""The units of a study's work. Each yields a probe and then a result, as `Task` describes."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from .._base.input import as_vector, finite_vector
from .._base.types import Floats
from .._base.warning import RelevanceWarning
from .._relevance.control import Function
from .._reports.sera import sera
from .._reports.standard import mse
from ..learn import sera_scorer
from ._hyperband import HyperbandSearchCV

#: The most rows that a probe predicts at each end of the target.
_PROBED_EXTREMES = 50


class Table(NamedTuple):
    X: Any
    y: Floats

    def rows(self, positions: Any) -> "Table":
        return Table(self.X.iloc[positions], self.y[positions])


class Split(NamedTuple):
    """The positions to train and to test on, and the relevance function that scores the test."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]
    ph: Function


def fit(model: Any, data: Table, split: Split) -> Any:
    return clone(model).fit(*data.rows(split.train))


def score(fitted: Any, data: Table, split: Split) -> dict[str, Any]:
    test = data.rows(split.test)
    preds = finite_vector(fitted.predict(test.X), "The prediction")
    # A small fold may hold no relevant case by chance, which is not worth a warning.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        result = sera(test.y, preds, ph=split.ph, return_err=True)
    return {"mse": mse(test.y, preds), "sera": result.sera, "ser": result.errors.tolist()}


def cross_validate(model: Any, data: Table, splits: list[Split]) -> Iterator[Any]:
    """The mean scores. If any split fails, the whole task does, so a partial mean cannot win.

    The probe is the first split's model: its scores, and its predictions for the most extreme
    targets, where an edit such as a clip shows.
    """
    fitted, order = fit(model, data, splits[0]), data.y.argsort(kind="stable")
    ends = min(_PROBED_EXTREMES, len(order) // 10)
    extremes = fitted.predict(data.rows(np.r_[order[:ends], order[-ends:]]).X)
    first = score(fitted, data, splits[0])
    yield [first["mse"], first["sera"], *as_vector(extremes, "The prediction").tolist()]
    scores = [first, *(score(fit(model, data, split), data, split) for split in splits[1:])]
    yield {name: np.mean([own[name] for own in scores], axis=0).tolist() for name in first}


def hyperband(
    estimator: Any, space: Any, data: Table, folds: list[Split], split: Split, seed: int
) -> Iterator[Any]:
    """The test scores of Hyperband's winner, with rungs of a ninth, a third and all of the rows.

    The probe is the same search on one fold.
    """

    def search(folds_used: list[Split]) -> HyperbandSearchCV:
        with warnings.catch_warnings():  # failures are counted below instead
            warnings.simplefilter("ignore", FitFailedWarning)
            warnings.simplefilter("ignore", RelevanceWarning)
            warnings.filterwarnings("ignore", "One or more of the test scores|Scoring failed")
            return HyperbandSearchCV(
                configured(estimator, {}, seed),
                space,
                min_resources=max(1, min(len(fold.train) for fold in folds) // 9),
                scoring=sera_scorer(split.ph),
                cv=[(fold.train, fold.test) for fold in folds_used],
                refit=False,
                random_state=seed,
            ).fit(*data)

    yield search(folds[:1]).cv_results_["mean_test_score"].tolist()
    found = search(folds)
    winner = fit(configured(estimator, found.best_params_, seed), data, split)
    yield score(winner, data, split) | {
        "params": describe(found.best_params_),
        "cv_sera": -found.best_score_,
        "failed": int((~np.isfinite(found.cv_results_["mean_test_score"])).sum()),
    }


def configured(estimator: Any, params: dict[str, Any], seed: int) -> Any:
    """A copy with these parameters, and with `seed` wherever it has none of its own."""
    model = clone(estimator)
    model.set_params(**clone(params, safe=False))
    unseeded = [
        k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))
    return model  # The result of set_params is not used, because a FrozenEstimator's is None.


def describe(params: dict[str, Any]) -> str:
    """Parameters as text, without the names of pipeline steps where that stays unambiguous."""
    short = {name.rpartition("__")[2]: value for name, value in params.items()}
    named = short if len(short) == len(params) else params
    return ", ".join(f"{name}={value}" for name, value in sorted(named.items()))
