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
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

import iron_py as ip
from conformance.real_data import BENCHMARK_SETS, dataset
from iron_py import resample, study
from iron_py._scores.utility import loss_control
from iron_py.learn import RelevanceWeightedRegressor, SeraCalibratedRegressor
from iron_py.plot._style import ABOVE, COLOURS
from iron_py.study._design import Design
from iron_py.study._runner import Failure, run_tasks
from iron_py.study._tasks import Split, Table

from .pages import DOCS, fill, markdown_table

SEED, MAX_ROWS, FOLDS = 0, 3000, 5
#: F's events are the resamplers' rare cases. At F's default of 1, many folds have no event.
THRESHOLD = 0.5
#: A smaller change in F is a draw. For SERA and MSE, the sign test's own 1% is.
F_ROPE = 0.01
#: A sign test decides if it gives an outcome this probability.
DECISIVE = 0.95
#: The picture's axis of SERA ratios. A set beyond it is drawn at its end.
TICKS = [0.25, 0.5, 1, 2, 4]
#: Room beyond those ends, as a factor, so that no dot is cut.
MARGIN = 1.05
#: Not the colour of a win or of a loss.
MEAN_COLOUR = COLOURS[4]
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
WRAPPERS = {"weights": RelevanceWeightedRegressor, "calibration": SeraCalibratedRegressor}
RESAMPLERS = {
    "under-sampling": resample.RandUnderRegress,
    "over-sampling": resample.RandOverRegress,
    "Gaussian noise": resample.GaussNoiseRegress,
    "SMOTER": resample.SmoteRegress,
    "SMOGN": resample.SMOGNRegress,
    "WERCS": resample.WERCSRegress,
}
PLAIN = "plain"
REMEDIES = [*WRAPPERS, *RESAMPLERS]
IMPOSSIBLE = ("neighbours", "weights")


def standardised(data: Table, split: Split) -> tuple[Table, Table]:
    """The training and test rows, in the former's units, so that no column rules a distance."""
    numbers = data.X.select_dtypes("number").columns
    scaler = StandardScaler().fit(data.X[numbers].iloc[split.train])
    X = data.X.copy()
    X[numbers] = scaler.transform(X[numbers])
    return Table(X, data.y).rows(split.train), Table(X, data.y).rows(split.test)


def one_hot(X: pd.DataFrame) -> Any:
    return pd.get_dummies(X).to_numpy(float)


def fit(model: Any, remedy: str, train: Table, ph: Any) -> Any:
    X, y = train
    if remedy in RESAMPLERS:  # before encoding, or made rows would hold fractions of labels
        X, y = RESAMPLERS[remedy](rel=ph, random_state=SEED).fit_resample(X, y)
    if remedy in WRAPPERS:
        model = WRAPPERS[remedy](model, ph=ph)
    return clone(model).fit(one_hot(X), y)


def score(model: Any, remedy: str, data: Table, split: Split) -> dict[str, float]:
    train, test = standardised(data, split)
    start, refused = time.process_time(), False
    with warnings.catch_warnings(action="ignore"):  # of folds without events, which are counted
        try:
            fitted = fit(model, remedy, train, split.ph)
        except ValueError:  # such as a resampler's, when no case is rare
            fitted, refused = fit(model, PLAIN, train, split.ph), True
        preds = fitted.predict(one_hot(test.X))
        seconds = time.process_time() - start
        return {
            "sera": ip.sera(test.y, preds, ph=split.ph),
            "mse": ip.mse(test.y, preds),
            "f": ip.utility_scores(
                test.y, preds, split.ph, threshold=THRESHOLD, tolerance=loss_control(train.y)
            ).f,
            "seconds": seconds,
            "refused": refused,
            "eventless": any(split.ph(values).max() < THRESHOLD for values in (test.y, preds)),
        }


def cross_validate(model: Any, remedy: str, data: Table, splits: list[Split]) -> Iterator[Any]:
    """A task for `run_tasks`: the first fold's scores as its probe, and then every fold's."""
    first = score(model, remedy, data, splits[0])
    yield [first["sera"], first["mse"], first["f"]]
    yield [first, *(score(model, remedy, data, split) for split in splits[1:])]


def measure() -> pd.DataFrame:
    """A row of scores for each learner, remedy, set and fold."""
    tasks = {}
    for name in BENCHMARK_SETS:
        whole = dataset(name)
        rows = np.random.default_rng(SEED).permutation(len(whole.y))[:MAX_ROWS]
        data = Table(whole.X, np.asarray(whole.y, float)).rows(rows)
        design = Design(name, data.y, groups=None, ph=None, fit_options={}, cv=FOLDS, seed=SEED)
        splits = design.folds()
        for learner, model in LEARNERS.items():
            for remedy in [PLAIN, *REMEDIES]:
                if (learner, remedy) != IMPOSSIBLE:
                    task = partial(cross_validate, model, remedy, data, splits)
                    tasks[learner, remedy, name] = task
    results = run_tasks(tasks, SAVED, n_jobs=1, label="remedies")
    if failures := {key: why for key, why in results.items() if isinstance(why, Failure)}:
        raise SystemExit(f"These tasks failed: {failures}")
    frames = {key: pd.DataFrame(folds) for key, folds in results.items()}
    return pd.concat(frames, names=["learner", "remedy", "set", "fold"])


def compare(folds: pd.DataFrame) -> pd.DataFrame:
    """Each set's mean scores over plain training's. F, which can be 0, is a difference."""
    means = folds.groupby(["learner", "remedy", "set"], sort=False).mean()
    plain = means.xs(PLAIN, level="remedy").loc[means.index.droplevel("remedy")]
    plain.index = means.index
    ratios = (means / plain)[["sera", "mse", "seconds"]]
    return ratios.assign(f=means["f"] - plain["f"]).drop(PLAIN, level="remedy")


def ratio_test(ratios: pd.Series) -> study.SignTest:
    return study.bayes_sign_test(100 * (ratios - 1))


def verdict(figure: str, test: study.SignTest) -> str:
    return figure + " ✓" * (test.left >= DECISIVE) + " ✗" * (test.right >= DECISIVE)


def table(changes: pd.DataFrame) -> str:
    rows = []
    for (learner, remedy), sets in changes.groupby(["learner", "remedy"], sort=False):
        test, f_test = ratio_test(sets["sera"]), study.bayes_sign_test(-sets["f"], F_ROPE)
        rows.append(
            (
                learner,
                remedy,
                verdict(f"{gmean(sets['sera']):.2f}", test),
                f"{test.left:.2f}",
                f"{sets['sera'].max():.2f}",
                # The median, as a few folds without events, where F is 0, would rule a mean.
                verdict(f"{sets['f'].median():+z.3f}", f_test),
                verdict(f"{gmean(sets['mse']):.2f}", ratio_test(sets["mse"])),
                f"{gmean(sets['seconds']):.1f}",
            )
        )
    header = ["learner", "remedy", "SERA", "P(win)", "worst SERA", "F", "MSE", "CPU time"]
    return markdown_table(header, rows)


def calibration(changes: pd.DataFrame) -> str:
    ratios = changes["sera"].xs("calibration", level="remedy")
    parts = [
        f"{gmean(sets):.3f} for {learner} (at worst {sets.max():.2f}, on {sets.idxmax()[1]})"
        for learner, sets in ratios.groupby("learner")
    ]
    return f"The geometric-mean SERA ratio of `SeraCalibratedRegressor` is {', '.join(parts)}."


def learners(folds: pd.DataFrame) -> str:
    sera = folds["sera"].groupby(["learner", "remedy", "set"]).mean().unstack("set")
    ratios = (sera / sera.loc["boosting", PLAIN]).apply(gmean, axis=1)
    parts = [
        f"{own.min():.2f} for {learner} ({own.idxmin()[1]})"
        for learner, own in ratios.groupby("learner")
    ]
    return f"Over plain boosting's SERA, each learner's best remedy gives {', '.join(parts)}."


def counts(folds: pd.DataFrame) -> str:
    per_fold = folds["refused"].groupby(["remedy", "set", "fold"], sort=False).any()
    refused = per_fold.groupby("remedy", sort=False).sum()
    named = ", ".join(f"{remedy} {count}" for remedy, count in refused[refused > 0].items())
    plain = folds.xs(PLAIN, level="remedy")
    return (
        f"Refused folds, of {len(per_fold[PLAIN])}: {named or 'none'}. F counts as 0 for lack of a "
        f"true or a predicted event in {folds['eventless'].mean():.1%} of all fits, and in "
        f"{plain['eventless'].mean():.1%} of the plain ones."
    )


def picture(changes: pd.DataFrame) -> Any:
    figure, axes = plt.subplots(
        len(LEARNERS), 2, figsize=(9, 9), width_ratios=(3, 2), sharey="row", layout="constrained"
    )
    for learner, (left, right) in zip(LEARNERS, axes, strict=True):
        by_remedy = dict(list(changes["sera"][learner].groupby("remedy", sort=False)))
        for row, ratios in enumerate(by_remedy.values()):
            shown = ratios.clip(TICKS[0], TICKS[-1])
            (dots,) = left.plot(shown, [row] * len(shown), "o", color="0.4", alpha=0.35, ms=4)
            (mean,) = left.plot(gmean(ratios), row, "D", color=MEAN_COLOUR, mec="k", ms=8)
        left.axvline(1, color="k", linewidth=0.8)
        left.set_xscale("log")
        left.set_xticks(TICKS, map(str, TICKS))
        left.minorticks_off()
        left.set_xlim(TICKS[0] / MARGIN, TICKS[-1] * MARGIN)
        left.set_xlabel("SERA over plain training's (lower is better)")
        left.set_ylabel(learner, fontweight="bold", fontsize="large")
        tests = {remedy: ratio_test(ratios) for remedy, ratios in by_remedy.items()}
        study.plot_sign_tests(tests, show="counts", ax=right)
        right.set_xticks([])  # the bars carry their counts
    for left, right in axes[:-1]:
        left.set_xlabel("")
        right.set_xlabel("")
    for right in axes[1:, 1]:
        right.get_legend().remove()
    axes[0, 0].legend([dots, mean], ["a data set", "geometric mean"], frameon=False, **ABOVE)
    return figure


def write(folds: pd.DataFrame) -> None:
    changes = compare(folds)
    fill(
        "remedies.md",
        table=table(changes),
        calibration=calibration(changes),
        learners=learners(folds),
        counts=counts(folds),
    )
    picture(changes).savefig(DOCS / "img/remedies.png", dpi=110)


if __name__ == "__main__":
    write(measure())
