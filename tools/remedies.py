"""Compare the remedies for rare values, for docs/evidence.md. It resumes if stopped."""

import argparse
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from scipy.stats import gmean
from scipy.stats import t as student_t
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, dataset
from iron_py import resample, study
from iron_py.learn import RelevanceWeightedRegressor, SeraCalibratedRegressor
from iron_py.plot._style import COLOURS
from iron_py.study._design import Design
from iron_py.study._runner import Failure, run_tasks
from iron_py.study._tasks import Split, StudyData

from .pages import DOCS, TABLES, fill, markdown_table, write_csv

SEED = 0
MAX_ROWS = 3000
FOLDS = 3
#: The resamplers' rare cases are also those to find. At a threshold of 1, many folds have none.
THRESHOLD = 0.5
#: A sign test decides if it gives an outcome this probability.
DECISIVE = 0.95
#: The picture's axes. A set beyond one is drawn at its end.
SKILL_TICKS = [-0.1, -0.05, 0, 0.05, 0.1]
RATIO_TICKS = [0.5, 0.7, 1, 1.4, 2]
#: Room beyond those ends, as a factor, so that no dot is cut.
MARGIN = 1.05
RESULTS = TABLES / "remedies.csv"
SAVED = Path("results/remedies")


class Mark(NamedTuple):
    """How the picture draws a score. The offset is from the remedy's row."""

    label: str
    offset: float
    marker: str
    colour: str


SKILL_MARK = Mark("skill", offset=0, marker="o", colour=COLOURS[2])
RATIO_MARKS = {
    "sera": Mark("SERA", offset=-0.17, marker="D", colour=COLOURS[0]),
    "mse": Mark("MSE", offset=0.17, marker="s", colour=COLOURS[1]),
}

LEARNERS = {
    # Standardised, as a booster's tolerances are absolute.
    "boosting": TransformedTargetRegressor(
        LGBMRegressor(n_jobs=1, verbose=-1, random_state=SEED),
        transformer=StandardScaler(),
        check_inverse=False,
    ),
    "forest": RandomForestRegressor(50, max_features=1 / 3, min_samples_split=4, random_state=SEED),
    "neighbours": KNeighborsRegressor(10),
}
RESAMPLERS = {
    "under-sampling": resample.RandUnderRegress,
    "over-sampling": resample.RandOverRegress,
    "Gaussian noise": resample.GaussNoiseRegress,
    "SMOTER": resample.SmoteRegress,
    "SMOGN": resample.SMOGNRegress,
    "WERCS": resample.WERCSRegress,
}
PLAIN = "plain"
SHIFT = "shift"
OUTWARD = "outward shift"
WEIGHTS = "weights"
CALIBRATION = "calibration"
BOTH = "both"
UNLEANING = "both, no lean"
#: The sets on which the default blend and the pairing of weights with calibration were chosen.
DEVELOPMENT = list(BENCHMARK_SETS)[::2]
#: The baseline moves each plain prediction by this many RMSEs.
SHIFT_IN_RMSE = 0.3
#: That RMSE comes from this many folds within the training rows.
INNER_FOLDS = 3
BLENDS = {f"blend {blend}": blend for blend in (0.75, 0.5, 0.25, 0)}
DEFAULT_BLEND = f"blend {RelevanceWeightedRegressor(None).blend}"


class Shifted(RegressorMixin, BaseEstimator):
    """The baseline: a plain model whose predictions move a fixed step toward the rare side."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Shifted:
        folds = KFold(INNER_FOLDS, shuffle=True, random_state=SEED)
        held_out = cross_val_predict(self.estimator, X, y, cv=folds)
        step = SHIFT_IN_RMSE * ip.rmse(y, held_out)
        # Most sets are rare at both ends, so the rare side is the one that SERA would move toward.
        ph = ip.phi_control(y)
        upward = ip.sera(y, held_out + step, ph) <= ip.sera(y, held_out - step, ph)
        self.shift_ = step if upward else -step
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(X) + self.shift_


class ShiftedOutward(Shifted):
    """The same step away from the training median, for targets that are rare at both ends."""

    def fit(self, X: Any, y: Any) -> Shifted:
        self.median_ = np.median(y)
        return super().fit(X, y)

    def predict(self, X: Any) -> Any:
        preds = self.estimator_.predict(X)
        return preds + abs(self.shift_) * np.sign(preds - self.median_)


def candidates() -> Iterator[tuple[str, str, Any, Any]]:
    """The learner's name, the remedy's name, the model and any resampler."""
    for learner, model in (LEARNERS | {"ridge": Ridge()}).items():
        yield learner, PLAIN, model, None
        if learner in LEARNERS:
            yield learner, SHIFT, Shifted(model), None
            yield learner, OUTWARD, ShiftedOutward(model), None
        if learner != "neighbours":  # They take no case weights.
            for name, blend in BLENDS.items():
                yield learner, name, RelevanceWeightedRegressor(model, blend=blend), None
        if learner in LEARNERS:
            yield learner, CALIBRATION, SeraCalibratedRegressor(model), None
        if learner == "boosting":
            weighted = RelevanceWeightedRegressor(model, blend=0.5)
            yield learner, BOTH, SeraCalibratedRegressor(weighted), None
            yield learner, UNLEANING, SeraCalibratedRegressor(weighted, max_mse_rise=0), None
        if learner in LEARNERS:
            for name, sampler in RESAMPLERS.items():
                yield learner, name, model, sampler


def standardised(data: StudyData, split: Split) -> tuple[StudyData, StudyData]:
    """The training and test rows, in the former's units, so that no column rules a distance."""
    numbers = data.X.select_dtypes("number").columns
    scaler = StandardScaler().fit(data.X[numbers].iloc[split.train])
    X = data.X.copy()
    X[numbers] = scaler.transform(X[numbers])
    return StudyData(X, data.y).rows(split.train), StudyData(X, data.y).rows(split.test)


def one_hot(X: pd.DataFrame) -> Any:
    return pd.get_dummies(X).to_numpy(float)


def fit(model: Any, sampler: Any, train: StudyData, ph: Any) -> Any:
    X, y = train
    if sampler:  # This comes before the encoding, or made rows would hold fractions of labels.
        X, y = sampler(rel=ph, random_state=SEED).fit_resample(X, y)
    return clone(model).fit(one_hot(X), y)


def predict(model: Any, sampler: Any, data: StudyData, split: Split) -> dict[str, Any]:
    train, test = standardised(data, split)
    start, refused = time.process_time(), False
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = fit(model, sampler, train, split.ph)
        except ValueError:  # A resampler refuses a fold in which no case is rare.
            fitted, refused = fit(model, None, train, split.ph), True
        preds = fitted.predict(one_hot(test.X))
    return {"preds": preds.tolist(), "seconds": time.process_time() - start, "refused": refused}


def cross_validate(model: Any, sampler: Any, data: StudyData, splits: list[Split]) -> Iterator[Any]:
    """A task for `run_tasks`: the first fold's predictions as its probe, and then every fold's."""
    first = predict(model, sampler, data, splits[0])
    yield first["preds"]
    yield [first, *(predict(model, sampler, data, split) for split in splits[1:])]


def sample(name: str) -> tuple[StudyData, list[Split]]:
    whole = dataset(name)
    rows = np.random.default_rng(SEED).permutation(len(whole.y))[:MAX_ROWS]
    data = StudyData(whole.X, np.asarray(whole.y, float)).rows(rows)
    design = Design(name, data.y, groups=None, ph=None, fit_options={}, cv=FOLDS, seed=SEED)
    return data, design.folds()


def scores(trues: Any, preds: Any, ph: Any) -> dict[str, float]:
    try:
        sides = ip.alarms(trues, preds, ph, threshold=THRESHOLD).to_pandas()
        precision = sides["average_precision"].mean()
    except ValueError:  # No case of this fold is rare.
        precision = np.nan
    return {
        "skill": ip.skill(trues, preds, ph),
        "sera": ip.sera(trues, preds, ph),
        "mse": ip.mse(trues, preds),
        "tw_mse": ip.tw_mse(trues, preds, ph),
        "average_precision": precision,
    }


def summarise(
    folds: list[dict[str, Any]], data: StudyData, splits: list[Split]
) -> dict[str, float]:
    """One remedy on one set: its mean scores over the folds, and its total over the true one."""
    by_fold = [
        scores(data.y[split.test], fold["preds"], split.ph)
        for fold, split in zip(folds, splits, strict=True)
    ]
    # Where values of both signs cancel, a ratio of totals says nothing.
    is_amount = data.y.min() >= 0
    predicted_total = sum(sum(fold["preds"]) for fold in folds)
    return {
        **pd.DataFrame(by_fold).mean(),
        "total": predicted_total / data.y.sum() if is_amount else np.nan,
        "seconds": sum(fold["seconds"] for fold in folds),
        "refused_folds": sum(fold["refused"] for fold in folds),
    }


def measure() -> None:
    """Write a row of scores for each learner, remedy and set."""
    samples = {name: sample(name) for name in BENCHMARK_SETS}
    tasks = {
        (learner, remedy, name): partial(cross_validate, model, sampler, *samples[name])
        for name in samples
        for learner, remedy, model, sampler in candidates()
    }
    results = run_tasks(tasks, SAVED, n_jobs=1, label="remedies")
    if failures := {key: why for key, why in results.items() if isinstance(why, Failure)}:
        raise SystemExit(f"These tasks failed: {failures}")
    rows = [
        {"learner": learner, "remedy": remedy, "set": name} | summarise(folds, *samples[name])
        for (learner, remedy, name), folds in results.items()
    ]
    pd.DataFrame(rows).to_csv(RESULTS, index=False, float_format="%.5g", lineterminator="\n")


def compare(results: pd.DataFrame) -> pd.DataFrame:
    """Each row against plain training: errors and time as ratios, and shares as differences."""
    plain = results.xs(PLAIN, level="remedy").loc[results.index.droplevel("remedy")]
    plain.index = results.index
    ratios = (results / plain)[["sera", "mse", "tw_mse", "seconds"]]
    differences = (results - plain)[["skill", "average_precision"]]
    return pd.concat([ratios, differences, results["total"]], axis=1)


def by_remedy(changes: pd.DataFrame, learner: str) -> dict[str, pd.DataFrame]:
    """A learner's sets under each remedy, with weights only at their default blend."""
    own = changes.xs(learner, level="learner")
    return {
        WEIGHTS if remedy == DEFAULT_BLEND else remedy: sets
        for remedy, sets in own.groupby("remedy", sort=False)
        if remedy == DEFAULT_BLEND or remedy not in BLENDS
    }


def marked(figure: str, test: study.SignTest) -> str:
    if test.left >= DECISIVE:
        return f"{figure}\N{NO-BREAK SPACE}✓"
    if test.right >= DECISIVE:
        return f"{figure}\N{NO-BREAK SPACE}✗"
    return figure


def ratio(ratios: pd.Series) -> str:
    return marked(f"{gmean(ratios):.2f}", study.bayes_sign_test(100 * (ratios - 1)))


def margin(gains: pd.Series) -> float:
    """The half-width of the mean's 95% interval over the sets."""
    return gains.sem() * student_t.ppf(0.975, gains.count() - 1)


def gain(gains: pd.Series) -> str:
    return f"{gains.mean():+z.3f}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{margin(gains):.3f}"


def worst_total(sets: pd.DataFrame) -> float:
    """The one that is off by the largest factor."""
    return max(sets["total"].dropna(), key=lambda total: abs(np.log(total)))


#: The columns that `cells` fills.
COLUMNS = ["skill", "SERA", "MSE", "worst MSE", "`tw_mse`", "total", "worst total"]


def cells(sets: pd.DataFrame) -> list[str]:
    return [
        gain(sets["skill"]),
        ratio(sets["sera"]),
        ratio(sets["mse"]),
        f"{sets['mse'].max():.1f}",
        ratio(sets["tw_mse"]),
        f"{sets['total'].median():.2f}",
        f"{worst_total(sets):.2f}",
    ]


def write_summary(changes: pd.DataFrame) -> None:
    """The page's columns as plain numbers, for every learner and remedy."""
    rows = [
        {
            "learner": learner,
            "remedy": remedy,
            "skill_change": sets["skill"].mean(),
            "skill_margin": margin(sets["skill"]),
            "sera_ratio": gmean(sets["sera"]),
            "mse_ratio": gmean(sets["mse"]),
            "worst_mse_ratio": sets["mse"].max(),
            "tw_mse_ratio": gmean(sets["tw_mse"]),
            "total": sets["total"].median(),
            "worst_total": worst_total(sets),
        }
        for (learner, remedy), sets in changes.groupby(["learner", "remedy"], sort=False)
    ]
    write_csv("remedies-summary.csv", list(rows[0]), [list(row.values()) for row in rows])


def table(changes: pd.DataFrame, learner: str) -> str:
    rows = [(remedy, *cells(sets)) for remedy, sets in by_remedy(changes, learner).items()]
    return markdown_table(["remedy", *COLUMNS], rows)


def learners(results: pd.DataFrame) -> str:
    plain = results.xs(PLAIN, level="remedy")
    boosting = plain.xs("boosting", level="learner")
    rows = []
    for learner in [*LEARNERS, "ridge"]:
        own = plain.xs(learner, level="learner")
        change = gain(own["skill"] - boosting["skill"])
        sera = ratio(own["sera"] / boosting["sera"])
        rows.append((learner, f"{own['skill'].mean():.3f}", change, sera))
    return markdown_table(["plain learner", "mean skill", "change in skill", "SERA"], rows)


def precision(changes: pd.DataFrame) -> str:
    means = pd.Series(
        {
            f"{learner}, {remedy}": sets["average_precision"].mean()
            for learner in LEARNERS
            for remedy, sets in by_remedy(changes, learner).items()
        }
    )
    return (
        "Over the three learners, the mean change in the average precision of `alarms` runs from "
        f"{means.min():+z.3f} ({means.idxmin()}) to {means.max():+z.3f} ({means.idxmax()})."
    )


def other_sets(changes: pd.DataFrame) -> str:
    sets = by_remedy(changes, "boosting")[BOTH]
    other = sets[~sets.index.isin(DEVELOPMENT, level="set")]
    return (
        f'On the other {len(other)}, boosting with "{BOTH}" has a SERA of '
        f"{gmean(other['sera']):.2f} at an MSE of {gmean(other['mse']):.2f}."
    )


def times(changes: pd.DataFrame) -> str:
    remedies = by_remedy(changes, "boosting")
    parts = [
        f"{name} {gmean(remedies[name]['seconds']):.1f}"
        for name in (SHIFT, WEIGHTS, CALIBRATION, BOTH)
    ]
    slowest = max(gmean(remedies[name]["seconds"]) for name in RESAMPLERS)
    return f"CPU time over plain boosting's: {', '.join(parts)}, resamplers at most {slowest:.1f}."


def counts(results: pd.DataFrame) -> str:
    boosting = results.xs("boosting", level="learner")
    refused = boosting["refused_folds"].groupby("remedy", sort=False).sum()
    named = ", ".join(f"{remedy} {count}" for remedy, count in refused[refused > 0].items())
    totals = boosting["total"].xs(PLAIN, level="remedy")
    return (
        f"Refused folds, of {FOLDS * len(totals)}: {named or 'none'}. "
        f"Sets with a total: {totals.count()}."
    )


def dots(ax: Any, by_row: list[pd.Series], mark: Mark, ticks: list[float], mean: Any) -> None:
    """A row for each remedy, with a small dot for each set and a large marker for their mean."""
    rows = np.arange(len(by_row)) + mark.offset
    for row, values in zip(rows, by_row, strict=True):
        shown = values.clip(ticks[0], ticks[-1])
        ax.plot(shown, [row] * len(shown), ".", color=mark.colour, alpha=0.3, ms=5, mew=0)
    means = [mean(values) for values in by_row]
    ax.plot(means, rows, mark.marker, color=mark.colour, mec="k", ms=6, label=mark.label)


def picture(changes: pd.DataFrame) -> Any:
    """A row of panels for each learner: the change in skill, and the ratios of the errors."""
    panels = {
        learner: by_remedy(changes.drop(PLAIN, level="remedy"), learner) for learner in LEARNERS
    }
    figure, axes = plt.subplots(
        len(panels),
        2,
        figsize=(6, 10.5),
        height_ratios=[len(remedies) for remedies in panels.values()],
        sharey="row",
        layout="constrained",
    )
    for (learner, remedies), (left, right) in zip(panels.items(), axes, strict=True):
        dots(left, [sets["skill"] for sets in remedies.values()], SKILL_MARK, SKILL_TICKS, np.mean)
        left.axvline(0, color="k", linewidth=0.8)
        left.set_xticks(SKILL_TICKS, map(str, SKILL_TICKS))
        left.set_xlim(SKILL_TICKS[0] * MARGIN, SKILL_TICKS[-1] * MARGIN)
        left.set_yticks(range(len(remedies)), remedies)
        left.set_ylim(len(remedies) - 0.5, -0.5)
        left.set_title(learner, fontweight="bold", loc="left")

        for score, mark in RATIO_MARKS.items():
            dots(right, [sets[score] for sets in remedies.values()], mark, RATIO_TICKS, gmean)
        right.axvline(1, color="k", linewidth=0.8)
        right.set_xscale("log")
        right.set_xticks(RATIO_TICKS, map(str, RATIO_TICKS))
        right.minorticks_off()
        right.set_xlim(RATIO_TICKS[0] / MARGIN, RATIO_TICKS[-1] * MARGIN)
    axes[-1, 0].set_xlabel("change from plain training\n(higher is better)")
    axes[-1, 1].set_xlabel("ratio to plain training\n(lower is better)")
    handles = [handle for ax in axes[0] for handle in ax.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside upper right", ncols=len(handles))
    return figure


def write() -> None:
    """Make the page's tables and picture from the CSV."""
    results = pd.read_csv(RESULTS, index_col=["learner", "remedy", "set"])
    changes = compare(results)
    fill(
        remedies_boosting=table(changes, "boosting"),
        remedies_learners=learners(results),
        remedies_precision=precision(changes),
        remedies_other_sets=other_sets(changes),
        remedies_times=times(changes),
        remedies_counts=counts(results),
    )
    write_summary(changes)
    picture(changes).savefig(DOCS / "img/remedies.png", dpi=150)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from-csv", action="store_true", help="fit nothing; only write the page")
    if not parser.parse_args().from_csv:
        measure()
    write()
