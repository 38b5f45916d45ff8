"""Compare the remedies for rare values, and write docs/remedies.md. It resumes if stopped."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, dataset
from iron_py import resample, study
from iron_py.learn import RelevanceWeightedRegressor, SeraCalibratedRegressor
from iron_py.plot._style import COLOURS
from iron_py.study._design import Design
from iron_py.study._runner import Failure, run_tasks
from iron_py.study._tasks import Split, Table

from .pages import DOCS, fill, markdown_table

SEED, MAX_ROWS, FOLDS = 0, 3000, 5
#: The resamplers' rare cases are also those to find. At a threshold of 1, many folds have none.
THRESHOLD = 0.5
#: A smaller change in average precision is a draw. For a ratio, the sign test's own 1% is.
PRECISION_ROPE = 0.01
#: A sign test decides if it gives an outcome this probability.
DECISIVE = 0.95
#: The picture's axis of ratios. A set beyond it is drawn at its end.
TICKS = [0.5, 0.7, 1, 1.4, 2]
#: Room beyond those ends, as a factor, so that no dot is cut.
MARGIN = 1.05
#: How the picture draws a score: its offset from the remedy's row, its marker and its colour.
MARKS = [("sera", -0.17, "D", COLOURS[0]), ("mse", 0.17, "s", COLOURS[1])]
SAVED = Path("results/remedies")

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
PLAIN, RESCALING, WEIGHTS, CALIBRATION = "plain", "rescaling", "weights", "calibration"
RECIPE, UNLEANING = "recipe", "recipe, no lean"
#: The sets on which the bound's rule, the default blend and the recipe were chosen.
DEVELOPMENT = list(BENCHMARK_SETS)[::2]
#: The baseline moves each plain prediction this many times as far from the training mean.
STRETCH = 1.1
BLENDS = {f"blend {blend}": blend for blend in (0.75, 0.5, 0.25, 0)}
DEFAULT_BLEND = f"blend {RelevanceWeightedRegressor(None).blend}"


def candidates() -> Iterator[tuple[str, str, Any, Any]]:
    """The learner's name, the remedy's name, the model and any resampler."""
    for learner, model in (LEARNERS | {"ridge": Ridge()}).items():
        yield learner, PLAIN, model, None
        if learner != "neighbours":  # They take no case weights.
            for name, blend in BLENDS.items():
                yield learner, name, RelevanceWeightedRegressor(model, blend=blend), None
        if learner == "boosting":
            weighted = RelevanceWeightedRegressor(model, blend=0.5)
            yield learner, RECIPE, SeraCalibratedRegressor(weighted), None
            yield learner, UNLEANING, SeraCalibratedRegressor(weighted, max_mse_rise=0), None
        if learner in LEARNERS:
            yield learner, CALIBRATION, SeraCalibratedRegressor(model), None
            for name, sampler in RESAMPLERS.items():
                yield learner, name, model, sampler


def standardised(data: Table, split: Split) -> tuple[Table, Table]:
    """The training and test rows, in the former's units, so that no column rules a distance."""
    numbers = data.X.select_dtypes("number").columns
    scaler = StandardScaler().fit(data.X[numbers].iloc[split.train])
    X = data.X.copy()
    X[numbers] = scaler.transform(X[numbers])
    return Table(X, data.y).rows(split.train), Table(X, data.y).rows(split.test)


def one_hot(X: pd.DataFrame) -> Any:
    return pd.get_dummies(X).to_numpy(float)


def fit(model: Any, sampler: Any, train: Table, ph: Any) -> Any:
    X, y = train
    if sampler:  # This comes before the encoding, or made rows would hold fractions of labels.
        X, y = sampler(rel=ph, random_state=SEED).fit_resample(X, y)
    return clone(model).fit(one_hot(X), y)


def predict(model: Any, sampler: Any, data: Table, split: Split) -> dict[str, Any]:
    train, test = standardised(data, split)
    start, refused = time.process_time(), False
    with warnings.catch_warnings(action="ignore"):
        try:
            fitted = fit(model, sampler, train, split.ph)
        except ValueError:  # A resampler refuses a fold in which no case is rare.
            fitted, refused = fit(model, None, train, split.ph), True
        preds = fitted.predict(one_hot(test.X))
    return {"preds": preds.tolist(), "seconds": time.process_time() - start, "refused": refused}


def cross_validate(model: Any, sampler: Any, data: Table, splits: list[Split]) -> Iterator[Any]:
    """A task for `run_tasks`: the first fold's predictions as its probe, and then every fold's."""
    first = predict(model, sampler, data, splits[0])
    yield first["preds"]
    yield [first, *(predict(model, sampler, data, split) for split in splits[1:])]


def sample(name: str) -> tuple[Table, list[Split]]:
    whole = dataset(name)
    rows = np.random.default_rng(SEED).permutation(len(whole.y))[:MAX_ROWS]
    data = Table(whole.X, np.asarray(whole.y, float)).rows(rows)
    design = Design(name, data.y, groups=None, ph=None, fit_options={}, cv=FOLDS, seed=SEED)
    return data, design.folds()


def scores(trues: Any, preds: Any, ph: Any) -> dict[str, float]:
    try:
        sides = ip.alarms(trues, preds, ph, threshold=THRESHOLD).to_pandas()
        precision = sides["average_precision"].mean()
    except ValueError:  # No case of this fold is rare.
        precision = np.nan
    return {
        "sera": ip.sera(trues, preds, ph),
        "mse": ip.mse(trues, preds),
        "tw": ip.tw_mse(trues, preds, ph),
        "precision": precision,
    }


def measure() -> pd.DataFrame:
    """A row of scores for each learner, remedy, set and fold."""
    samples = {name: sample(name) for name in BENCHMARK_SETS}
    tasks = {
        (learner, remedy, name): partial(cross_validate, model, sampler, *samples[name])
        for name in samples
        for learner, remedy, model, sampler in candidates()
    }
    results = run_tasks(tasks, SAVED, n_jobs=1, label="remedies")
    if failures := {key: why for key, why in results.items() if isinstance(why, Failure)}:
        raise SystemExit(f"These tasks failed: {failures}")
    rows = {}
    for (learner, remedy, name), folds in results.items():
        data, splits = samples[name]
        for number, (fold, split) in enumerate(zip(folds, splits, strict=True)):
            preds, centre = np.array(fold.pop("preds")), data.y[split.train].mean()
            variants = {remedy: preds}
            if remedy == PLAIN:
                variants[RESCALING] = centre + STRETCH * (preds - centre)
            for label, one in variants.items():
                rows[learner, label, name, number] = fold | scores(
                    data.y[split.test], one, split.ph
                )
    index = pd.MultiIndex.from_tuples(rows, names=["learner", "remedy", "set", "fold"])
    return pd.DataFrame(rows.values(), index)


def compare(folds: pd.DataFrame) -> pd.DataFrame:
    """Each set's mean scores over plain training's. Average precision is a difference."""
    means = folds.groupby(["learner", "remedy", "set"], sort=False).mean()
    plain = means.xs(PLAIN, level="remedy").loc[means.index.droplevel("remedy")]
    plain.index = means.index
    ratios = (means / plain)[["sera", "mse", "tw", "seconds"]]
    gain = means["precision"] - plain["precision"]
    return ratios.assign(precision=gain).drop(PLAIN, level="remedy")


def by_remedy(changes: pd.DataFrame, learner: str) -> dict[str, pd.DataFrame]:
    """A learner's sets under each remedy, with weights only at their default blend."""
    return {
        WEIGHTS if remedy == DEFAULT_BLEND else remedy: sets
        for remedy, sets in changes.loc[learner].groupby("remedy", sort=False)
        if remedy == DEFAULT_BLEND or remedy not in BLENDS
    }


def verdict(figure: str, test: study.SignTest) -> str:
    return (
        figure
        + "\N{NO-BREAK SPACE}✓" * (test.left >= DECISIVE)
        + "\N{NO-BREAK SPACE}✗" * (test.right >= DECISIVE)
    )


def ratio(ratios: pd.Series) -> str:
    return verdict(f"{gmean(ratios):.2f}", study.bayes_sign_test(100 * (ratios - 1)))


def table(changes: pd.DataFrame, learner: str) -> str:
    rows = []
    for remedy, sets in by_remedy(changes, learner).items():
        gains = sets["precision"].dropna()
        gain = verdict(f"{gains.mean():+z.3f}", study.bayes_sign_test(-gains, PRECISION_ROPE))
        sera, mse, tw = (ratio(sets[score]) for score in ("sera", "mse", "tw"))
        rows.append((remedy, sera, mse, f"{sets['mse'].max():.1f}", tw, gain))
    return markdown_table(["remedy", "SERA", "MSE", "worst MSE", "TW", "AP"], rows)


#: The columns that `price` fills.
PRICE = ["SERA", "MSE", "worst MSE", "TW"]


def price(sets: pd.DataFrame, digits: int) -> list[str]:
    sera, mse, tw = (f"{gmean(sets[score]):.{digits}f}" for score in ("sera", "mse", "tw"))
    return [sera, mse, f"{sets['mse'].max():.2f}", tw]


def recipe(changes: pd.DataFrame) -> str:
    rows = []
    for remedy in (RECIPE, UNLEANING):
        sets = by_remedy(changes, "boosting")[remedy]
        seen = sets.index.isin(DEVELOPMENT, level="set")
        for label, part in {"development": sets[seen], "other": sets[~seen], "all": sets}.items():
            rows.append((remedy, f"{len(part)} {label}", *price(part, 3)))
    return markdown_table(["remedy", "sets", *PRICE], rows)


def blends(changes: pd.DataFrame) -> str:
    rows = [
        (learner, BLENDS[remedy], *price(sets, 2))
        for (learner, remedy), sets in changes.groupby(["learner", "remedy"], sort=False)
        if remedy in BLENDS
    ]
    return markdown_table(["learner", "`blend`", *PRICE], rows)


def learners(folds: pd.DataFrame) -> str:
    sera = folds["sera"].groupby(["learner", "remedy", "set"]).mean().unstack("set")
    sera = sera.loc[list(LEARNERS)].drop(list(BLENDS), level="remedy")
    ratios = (sera / sera.loc["boosting", PLAIN]).apply(gmean, axis=1)
    parts = [
        f"{own.min():.2f} for {learner} ({own.idxmin()[1]})"
        for learner, own in ratios.groupby("learner")
    ]
    return f"Over plain boosting's SERA, each learner's best remedy gives {', '.join(parts)}."


def times(changes: pd.DataFrame) -> str:
    remedies = by_remedy(changes, "boosting")
    parts = [
        f"{name} {gmean(remedies[name]['seconds']):.1f}" for name in (WEIGHTS, CALIBRATION, RECIPE)
    ]
    slowest = max(gmean(remedies[name]["seconds"]) for name in RESAMPLERS)
    return f"CPU time over plain boosting's: {', '.join(parts)}, resamplers at most {slowest:.1f}."


def counts(folds: pd.DataFrame) -> str:
    per_fold = folds["refused"].groupby(["remedy", "set", "fold"], sort=False).any()
    refused = per_fold.groupby("remedy", sort=False).sum()
    named = ", ".join(f"{remedy} {count}" for remedy, count in refused[refused > 0].items())
    without = folds["precision"].xs(("boosting", PLAIN), level=("learner", "remedy")).isna()
    return (
        f"Refused folds, of {len(without)}: {named or 'none'}. "
        f"Folds that AP leaves out, for lack of a rare case: {without.sum()}."
    )


def picture(changes: pd.DataFrame) -> Any:
    """One narrow panel under another, so that a phone shows the labels at their full size."""
    panels = {learner: by_remedy(changes, learner) for learner in LEARNERS}
    heights = [len(remedies) for remedies in panels.values()]
    figure, axes = plt.subplots(
        len(panels), figsize=(4.2, 11), height_ratios=heights, layout="constrained"
    )
    for (learner, remedies), ax in zip(panels.items(), axes, strict=True):
        for score, offset, marker, colour in MARKS:
            ratios = [sets[score] for sets in remedies.values()]
            rows = np.arange(len(ratios)) + offset
            for row, one in zip(rows, ratios, strict=True):
                shown = one.clip(TICKS[0], TICKS[-1])
                ax.plot(shown, [row] * len(shown), ".", color=colour, alpha=0.3, ms=5, mew=0)
            means = list(map(gmean, ratios))
            ax.plot(means, rows, marker, color=colour, mec="k", ms=6, label=score.upper())
        ax.axvline(1, color="k", linewidth=0.8)
        ax.set_xscale("log")
        ax.set_xticks(TICKS, map(str, TICKS))
        ax.set_yticks(range(len(remedies)), remedies)
        ax.minorticks_off()
        ax.set(xlim=(TICKS[0] / MARGIN, TICKS[-1] * MARGIN), ylim=(len(remedies) - 0.5, -0.5))
        ax.set_title(learner, fontweight="bold")
    axes[-1].set_xlabel("ratio to plain training\n(lower is better)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def write(folds: pd.DataFrame) -> None:
    changes = compare(folds)
    fill(
        "remedies.md",
        **{learner: table(changes, learner) for learner in LEARNERS},
        recipe=recipe(changes),
        blends=blends(changes),
        learners=learners(folds),
        times=times(changes),
        counts=counts(folds),
    )
    picture(changes).savefig(DOCS / "img/remedies.png", dpi=150)


if __name__ == "__main__":
    write(measure())
