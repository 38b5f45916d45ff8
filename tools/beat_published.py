"""Fit one stack on each of the authors' splits, and write docs/published-models.md."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import ExtraTreesRegressor, StackingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from conformance.real_data import BENCHMARK_SETS, published
from iron_py import PhiControl, phi_control, sera
from iron_py.learn import (
    RelevanceStratifiedKFold,
    RelevanceWeightedRegressor,
    SeraCalibratedRegressor,
)
from iron_py.study._runner import run_tasks

from .pages import fill, markdown_table

SEED = 0
FOLDS = 5
#: From this many rows up, a set supports larger trees.
LARGE = 5000
LEAVES, LARGE_LEAVES = 12, 32
#: The kernel is wide, as the trees supply the local detail. Its gamma is this over the columns.
KERNEL_GAMMA, KERNEL_CENTRES = 0.05, 300
RIDGE_PENALTIES, KERNEL_PENALTIES = np.logspace(-4, 3, 15), np.logspace(-7, 1, 17)

boosting = partial(
    LGBMRegressor,
    subsample=0.8,
    subsample_freq=1,
    colsample_bytree=0.8,
    n_jobs=1,
    random_state=SEED,
    verbose=-1,
)


def network(layers: tuple[int, ...], alpha: float, max_iter: int) -> TransformedTargetRegressor:
    """Inputs and target are standardised, so that one penalty suits every set."""
    net = MLPRegressor(hidden_layer_sizes=layers, activation="tanh", solver="lbfgs")
    net.set_params(alpha=alpha, max_iter=max_iter, random_state=SEED)
    scaled = make_pipeline(StandardScaler(), net)
    return TransformedTargetRegressor(scaled, transformer=StandardScaler())


def members(ph: PhiControl, rows: int, columns: int) -> dict[str, Any]:
    """Flexible learners for the smooth sets, and stiff ones for the noisy sets."""
    weighted = partial(RelevanceWeightedRegressor, ph=ph, blend=0)
    linear = partial(
        boosting, linear_tree=True, num_leaves=LEAVES if rows < LARGE else LARGE_LEAVES
    )
    greedy = linear(n_estimators=500, learning_rate=0.04, min_child_samples=10, linear_lambda=0.1)
    random_splits = partial(linear, extra_trees=True)
    smooth = random_splits(
        n_estimators=1200, learning_rate=0.05, min_child_samples=5, linear_lambda=0.01
    )
    stiff = random_splits(n_estimators=300, learning_rate=0.03, num_leaves=5, linear_lambda=1)
    constant = boosting(
        n_estimators=400,
        learning_rate=0.05,
        num_leaves=6,
        min_child_samples=3,
        colsample_bytree=0.5,
    )
    centres = min(KERNEL_CENTRES, rows // 2)
    kernel = Nystroem(gamma=KERNEL_GAMMA / columns, n_components=centres, random_state=SEED)
    kernel_ridge = make_pipeline(StandardScaler(), kernel, RidgeCV(KERNEL_PENALTIES))
    # Flexible learners get a larger blend, as full weights let them overfit the rare cases.
    return {
        "greedy boosting": weighted(greedy, blend=0.1),
        "smooth boosting": weighted(smooth, blend=0.6),
        "stiff boosting": weighted(stiff),
        "constant boosting": weighted(constant, blend=0.1),
        "extra trees": ExtraTreesRegressor(60, max_features=0.5, random_state=SEED),
        "ridge": weighted(make_pipeline(StandardScaler(), RidgeCV(RIDGE_PENALTIES))),
        "kernel ridge": weighted(kernel_ridge, blend=0.6),
        "shallow network": weighted(network((32,), alpha=1, max_iter=200), blend=0.5),
        "deep network": weighted(network((32, 16), alpha=0.3, max_iter=600), blend=0.6),
    }


def make_model(X: Any, y: Any) -> Pipeline:
    ph = phi_control(y)
    folds = RelevanceStratifiedKFold(FOLDS, ph=ph)
    # Clipping to the training range keeps linear leaves from extrapolating.
    prepare = make_column_transformer(
        (MinMaxScaler(clip=True), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    weighted = RelevanceWeightedRegressor(
        LinearRegression(positive=True, fit_intercept=False), ph=ph, blend=0
    )
    calibrated = SeraCalibratedRegressor(LinearRegression(positive=True), ph=ph, max_mse_rise=None)
    # Neither way to mix the members wins on every set, so the two are stacked in turn. Calibrating
    # the mix and not each member means that only linear models are refitted in nested folds.
    mix = StackingRegressor(
        [("weighted", weighted), ("calibrated", calibrated)],
        final_estimator=weighted,
        cv=folds,
    )
    stack = StackingRegressor(
        list(members(ph, *prepare.fit_transform(X).shape).items()),
        final_estimator=mix,
        cv=folds,
    )
    return Pipeline([("prepare", clone(prepare)), ("stack", stack)])


def fit_and_predict(model: Pipeline, X: Any, y: Any, X_test: Any) -> Iterator[Any]:
    """The test target never enters here."""
    # The cheapest member is the probe by which run_tasks tells that a saved result still holds.
    probe = clone(model).set_params(stack=clone(dict(model["stack"].estimators)["ridge"]))
    yield probe.fit(X, y).predict(X_test).tolist()
    # The networks stop at max_iter on purpose.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        preds = model.fit(X, y).predict(X_test)
    yield preds.tolist()


def main() -> None:
    sets = {name: published(name) for name in BENCHMARK_SETS}
    tasks = {
        name: partial(
            fit_and_predict, make_model(train.X, train.y), train.X, train.y.to_numpy(), test.X
        )
        for name, (train, test, _) in sorted(sets.items(), key=lambda s: -s[1][0].frame.size)
    }
    found = run_tasks(tasks, Path("results/published"), n_jobs=-1, label="sets")
    rows, ratios = [], []
    for name, (train, test, theirs) in sets.items():
        if isinstance(found[name], str):
            raise SystemExit(f"{name}: {found[name]}")
        ph = phi_control(train.y)
        ours, scores = sera(test.y, found[name], ph=ph), sera(test.y, theirs, ph=ph)
        best = min(scores, key=scores.get)
        ratios.append((ours / scores["XGBoost_SERA"], ours / scores[best]))
        shown = (f"{ratio:.3f}" for ratio in ratios[-1])
        rows.append((name, len(train.y), f"{ours:.4g}", *shown, best))
    summary = markdown_table(
        ["our test SERA, divided by", "geometric mean", "median", "sets below 1"],
        [
            (label, f"**{gmean(r):.3f}**", f"{np.median(r):.3f}", f"{(r < 1).sum()} of {len(r)}")
            for label, r in zip(
                ["their XGBoost_SERA", "the best of their four"], np.transpose(ratios), strict=True
            )
        ],
    )
    print(summary)
    header = ["set", "training rows", "our SERA", "/ XGBoost_SERA", "/ their best", "their best"]
    fill("published-models.md", summary=summary, sets=markdown_table(header, rows))


if __name__ == "__main__":
    main()
