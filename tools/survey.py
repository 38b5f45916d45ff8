"""Follow the survey of Avelino, Cavalcanti and Cruz (2024), for docs/evidence.md."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import harmonic_mean
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import RepeatedKFold
from sklearn.svm import SVR

import iron_py as ip
from conformance.real_data import survey_results, survey_set
from iron_py.learn import RelevanceWeightedRegressor, SeraCalibratedRegressor
from iron_py.study._runner import run_tasks

from .pages import fill, markdown_table, write_csv

FOLDS = RepeatedKFold(n_splits=10, n_repeats=2, random_state=42)
#: From this relevance up, the survey's F counts a value as rare.
THRESHOLD = 0.8
#: uba's precision or recall where there are no events.
NO_EVENTS = 1e-5
#: The room for SVR's kernel, in megabytes. It changes the time and not the result.
KERNEL_CACHE = 1000

#: A fold's predictions of its test rows, for each model by name.
Predictions = dict[str, list[float]]


class SharedXGBoost(RegressorMixin, BaseEstimator):
    """XGBoost with its defaults. Clones share `fits`, so the same data is never fitted twice."""

    def __init__(self, fits: dict[str, Any]) -> None:
        self.fits = fits

    def __sklearn_clone__(self) -> SharedXGBoost:
        return SharedXGBoost(self.fits)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        from xgboost import XGBRegressor

        key = joblib.hash((X, y, sample_weight))
        if key not in self.fits:
            self.fits[key] = XGBRegressor(n_jobs=1).fit(X, y, sample_weight=sample_weight)
        self.model_ = self.fits[key]
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)


def svr_models(ph: ip.PhiControl) -> dict[str, Any]:
    return {"plain": SVR(cache_size=KERNEL_CACHE)}


def xgboost_models(ph: ip.PhiControl) -> dict[str, Any]:
    """The plain learner, and a weighted and calibrated one with and without a bound on MSE."""
    learner = SharedXGBoost({})
    weighted = RelevanceWeightedRegressor(learner, ph=ph, blend=0.5)
    return {
        "plain": learner,
        "bounded": SeraCalibratedRegressor(weighted, ph=ph, max_mse_rise=0.1),
        "unbounded": SeraCalibratedRegressor(weighted, ph=ph, max_mse_rise=None),
    }


def arrays(name: str) -> tuple[Any, Any]:
    data = survey_set(name)
    return data.X.to_numpy(dtype=float), data.y.to_numpy(dtype=float)


def relevance(y: Any) -> ip.PhiControl:
    """The survey's, which is from the standard boxplot of the whole target."""
    return ip.phi_control(y, asym=False)


def predictions(make_models: Callable[..., Any], X: Any, y: Any) -> Iterator[Predictions]:
    """Fold by fold, from fresh models."""
    ph = relevance(y)
    for train, test in FOLDS.split(X):
        yield {
            label: model.fit(X[train], y[train]).predict(X[test]).tolist()
            for label, model in make_models(ph).items()
        }


def task(make_models: Callable[..., Any], X: Any, y: Any) -> Iterator[Any]:
    """The first fold is the probe by which run_tasks tells that a saved result still holds."""
    first = next(folds := predictions(make_models, X, y))
    yield np.concatenate(list(first.values())).tolist()
    yield [first, *folds]


def uba_f(scores: ip.UtilityScores) -> float:
    """F with uba's stand-in for a precision or recall without events, where ours is 0."""
    return harmonic_mean([scores.precision or NO_EVENTS, scores.recall or NO_EVENTS])


def mean_scores(y: Any, folds: Iterable[Predictions]) -> pd.DataFrame:
    """A row for each model, with its scores' means over the folds, under the survey's names."""
    ph, tolerance, tables = relevance(y), ip.loss_control(y), []
    for (_, test), preds in zip(FOLDS.split(y), folds, strict=True):
        trues = y[test]
        # Some folds have no rare value, true or predicted. The survey averages over them too.
        with warnings.catch_warnings(action="ignore", category=ip.RelevanceWarning):
            utility = ip.utility_scores(
                trues, preds, ph, threshold=THRESHOLD, tolerance=tolerance, as_uba=True
            )
            scores = {
                "sera": ip.sera(trues, preds, ph),
                "f1": {label: uba_f(found) for label, found in utility.items()},
                "rmse": {label: root_mean_squared_error(trues, p) for label, p in preds.items()},
                "tw_mse": ip.tw_mse(trues, preds, ph),
            }
        tables.append(pd.DataFrame(scores))
    return sum(tables) / len(tables)


def as_printed(value: float, printed: str) -> bool:
    """Whether `value`, rounded to the last digit of `printed`, is that figure."""
    return Decimal(value).quantize(Decimal(printed)) == Decimal(printed)


def write_reproduction(ours: dict[str, pd.DataFrame], theirs: pd.Series) -> None:
    """Write the page's sentence on the plain SVR, and each set's figures."""
    rows, matches = [], dict.fromkeys(["sera", "f1"], 0)
    for name, scores in ours.items():
        row = [name]
        for metric in matches:
            value, printed = scores.loc["plain", metric], theirs[metric, name, "none"]
            matches[metric] += as_printed(value, printed)
            row += [printed, f"{value:.7g}"]
        rows.append(row)
    write_csv("survey-svr.csv", ["set", "their_sera", "our_sera", "their_f", "our_f"], rows)
    fill(
        survey_svr=f"iron_py gives their plain SVR's **SERA on {matches['sera']} of the "
        f"{len(ours)} sets, and its F on {matches['f1']}**, to every printed digit."
    )


def write_comparison(ours: dict[str, pd.DataFrame], theirs: pd.Series) -> None:
    """Write the tables on XGBoost. Their best strategy is the one with the lowest SERA."""
    sera, rmse = (theirs[metric].astype(float).unstack() for metric in ("sera", "rmse"))
    best = sera.idxmin(axis=1)
    plain, bounded, unbounded = (
        pd.DataFrame({name: scores.loc[label] for name, scores in ours.items()}).T
        for label in ("plain", "bounded", "unbounded")
    )
    their_plain = pd.DataFrame({"sera": sera["none"], "rmse": rmse["none"]})
    their_best = pd.DataFrame(
        {"sera": sera.min(axis=1), "rmse": {name: rmse.at[name, s] for name, s in best.items()}}
    )

    def ratios(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
        found = (first / second).loc[list(ours)]
        return found.assign(mse=found["rmse"] ** 2).reindex(columns=["sera", "mse", "tw_mse"])

    def summarised(ratio: pd.Series) -> str:
        # The survey has no tw_mse.
        return "" if ratio.isna().all() else f"{gmean(ratio):.3f} ({(ratio < 1).sum()})"

    pairs = {
        "the recipe / their best": ratios(bounded, their_best),
        "the recipe without a bound / their best": ratios(unbounded, their_best),
        "the recipe / our plain": ratios(bounded, plain),
        "the recipe without a bound / our plain": ratios(unbounded, plain),
        "their best / their plain": ratios(their_best, their_plain),
        "our plain / their plain": ratios(plain, their_plain),
    }
    summary = [
        (
            label,
            summarised(r["sera"]),
            f"{r['sera'].median():.3f}",
            summarised(r["mse"]),
            summarised(r["tw_mse"]),
        )
        for label, r in pairs.items()
    ]
    header = ["ratio", "SERA", "median SERA", "MSE", "`tw_mse`"]
    fill(survey_xgboost=markdown_table(header, summary))
    columns = {"plain_sera_over_their_plain": ratios(plain, their_plain)["sera"]}
    for label, scores in {"bounded": bounded, "unbounded": unbounded}.items():
        columns[f"{label}_sera_over_their_best"] = ratios(scores, their_best)["sera"]
        columns[f"{label}_mse_over_their_best"] = ratios(scores, their_best)["mse"]
        columns[f"{label}_tw_mse_over_our_plain"] = ratios(scores, plain)["tw_mse"]
    rows = [(name, best[name], *(f"{c[name]:.2f}" for c in columns.values())) for name in ours]
    write_csv("survey-xgboost.csv", ["set", "their_best", *columns], rows)


def main() -> None:
    theirs = survey_results()
    sets = {name: arrays(name) for name in theirs.index.unique("set")}
    for learner, make_models, write in [
        ("svr", svr_models, write_reproduction),
        ("xgboost", xgboost_models, write_comparison),
    ]:
        tasks = {name: partial(task, make_models, *data) for name, data in sets.items()}
        found = run_tasks(tasks, Path("results/survey"), n_jobs=-1, label=learner)
        for name, folds in found.items():
            if isinstance(folds, str):
                raise SystemExit(f"{name}: {folds}")
        ours = {name: mean_scores(y, found[name]) for name, (_, y) in sets.items()}
        write(ours, theirs[learner])


if __name__ == "__main__":
    main()
