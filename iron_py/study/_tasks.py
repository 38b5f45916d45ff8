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
from ..learn._cloning import clonable
from ._hyperband import HyperbandSearchCV

#: A probe predicts one row in this many at each end of the target, up to `_MOST_PROBED` rows.
_ROWS_PER_PROBED = 10
_MOST_PROBED = 50
#: Hyperband's first rung gets one training row in this many, which makes three rungs.
_FIRST_RUNG_DIVISOR = 9


class StudyData(NamedTuple):
    """A data set's features, as a pandas data frame, and its target."""

    X: Any
    y: Floats

    def rows(self, positions: Any) -> StudyData:
        return StudyData(self.X.iloc[positions], self.y[positions])


class Split(NamedTuple):
    """The positions to train and to test on, and the relevance function that scores the test."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]
    ph: Function


def cross_validate(model: Any, data: StudyData, splits: list[Split]) -> Iterator[Any]:
    """The mean scores. If any split fails, the whole task does, so a partial mean cannot win.

    The probe comes from the first split's model. It holds that model's scores, and its predictions
    for the most extreme targets, where an edit to the learner such as a clip would show.
    """
    fitted = _fit(model, data, splits[0])
    predictions = fitted.predict(_extreme_rows(data).X)
    first = _score(fitted, data, splits[0])
    extremes = as_vector(predictions, "The prediction").tolist()
    yield [first["mse"], first["sera"], *extremes]

    by_split = [first]
    for split in splits[1:]:
        fitted = _fit(model, data, split)
        by_split.append(_score(fitted, data, split))
    means = {}
    for name in first:
        values = [scores[name] for scores in by_split]
        means[name] = np.mean(values, axis=0).tolist()
    yield means


def _extreme_rows(data: StudyData) -> StudyData:
    """The rows with the lowest and the highest targets."""
    order = data.y.argsort(kind="stable")
    count = min(_MOST_PROBED, len(order) // _ROWS_PER_PROBED)
    return data.rows(np.concatenate([order[:count], order[-count:]]))


def hyperband(
    estimator: Any, space: Any, data: StudyData, folds: list[Split], split: Split, seed: int
) -> Iterator[Any]:
    """The test scores of Hyperband's winner, with rungs of a ninth, a third and all of the rows.

    The probe is the same search on one fold.
    """
    fewest_rows = min(len(fold.train) for fold in folds)

    def search_on(chosen_folds: list[Split]) -> HyperbandSearchCV:
        search = HyperbandSearchCV(
            configured(estimator, {}, seed),
            clonable(space),
            min_resources=max(1, fewest_rows // _FIRST_RUNG_DIVISOR),
            scoring=sera_scorer(split.ph),
            cv=[(fold.train, fold.test) for fold in chosen_folds],
            refit=False,
            random_state=seed,
        )
        # The result counts the failures, so they need no warnings.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FitFailedWarning)
            warnings.simplefilter("ignore", RelevanceWarning)
            warnings.filterwarnings("ignore", "One or more of the test scores|Scoring failed")
            return search.fit(data.X, data.y)

    probe = search_on(folds[:1])
    yield probe.cv_results_["mean_test_score"].tolist()

    search = search_on(folds)
    winner = configured(estimator, search.best_params_, seed)
    fitted = _fit(winner, data, split)
    failed = ~np.isfinite(search.cv_results_["mean_test_score"])
    yield _score(fitted, data, split) | {
        "params": describe(search.best_params_),
        "cv_sera": -search.best_score_,
        "failed": int(failed.sum()),
    }


def _fit(model: Any, data: StudyData, split: Split) -> Any:
    train = data.rows(split.train)
    # A model that was sent to another process has lost what an earlier `clonable` gave it.
    unfitted = clone(clonable(model))
    return unfitted.fit(train.X, train.y)


def _score(fitted: Any, data: StudyData, split: Split) -> dict[str, Any]:
    test = data.rows(split.test)
    preds = finite_vector(fitted.predict(test.X), "The prediction")
    # A small fold may hold no relevant case by chance, which is not worth a warning.
    with warnings.catch_warnings(action="ignore", category=RelevanceWarning):
        result = sera(test.y, preds, ph=split.ph, return_err=True)
    return {"mse": mse(test.y, preds), "sera": result.sera, "ser": result.errors.tolist()}


def configured(estimator: Any, params: dict[str, Any], seed: int) -> Any:
    """A copy with these parameters, and with `seed` wherever it has none of its own."""
    model = clone(clonable(estimator))
    # The result of `set_params` is not used, because a FrozenEstimator's is None.
    model.set_params(**clone(clonable(params), safe=False))
    seeds = {}
    for name, value in model.get_params().items():
        if name.endswith("random_state") and value is None:
            seeds[name] = seed
    model.set_params(**seeds)
    return model


def describe(params: dict[str, Any]) -> str:
    """Parameters as text, without the names of pipeline steps where that stays unambiguous."""
    shortened = {name.split("__")[-1]: value for name, value in params.items()}
    shown = shortened if len(shortened) == len(params) else params
    return ", ".join(f"{name}={value}" for name, value in sorted(shown.items()))
