"""Fit one stack on each of the authors' splits, and write its part of docs/published-models.md."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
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
from sklearn.metrics import mean_squared_error
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from conformance.real_data import BENCHMARK_SETS, PUBLISHED_MODELS, published
from iron_py import PhiControl, phi_control, sera, tw_mse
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
#: To save time, the plain stack is fitted only on the sets with fewer training rows than this.
ABLATION_ROWS = 2000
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


def unweighted(estimator: Any, **_: Any) -> Any:
    return estimator


def members(weighted: Callable[..., Any], rows: int, columns: int) -> dict[str, Any]:
    """Flexible learners for the smooth sets, and stiff ones for the noisy sets."""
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


def make_model(X: Any, y: Any, *, plain: bool) -> Pipeline:
    """The plain stack has the same members and folds, but no weights and no calibration."""
    ph = phi_control(y)
    folds = RelevanceStratifiedKFold(FOLDS, ph=ph)
    # Clipping to the training range keeps linear leaves from extrapolating.
    prepare = make_column_transformer(
        (MinMaxScaler(clip=True), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    weigh = unweighted if plain else partial(RelevanceWeightedRegressor, ph=ph, blend=0)
    weighted = weigh(LinearRegression(positive=True, fit_intercept=False))
    calibrated = LinearRegression(positive=True)
    if not plain:
        calibrated = SeraCalibratedRegressor(calibrated, ph=ph, max_mse_rise=None)
    # Neither way to mix the members wins on every set, so the two are stacked in turn. Calibrating
    # the mix and not each member means that only linear models are refitted in nested folds.
    mix = StackingRegressor(
        [("weighted", weighted), ("calibrated", calibrated)],
        final_estimator=weighted,
        cv=folds,
    )
    stack = StackingRegressor(
        list(members(weigh, *prepare.fit_transform(X).shape).items()),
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


def scores_of(y: Any, preds: Any, ph: PhiControl) -> Any:
    """A row for each column of `preds`, and for the published model with the lowest SERA."""
    mse = {model: mean_squared_error(y, preds[model]) for model in preds}
    scores = pd.DataFrame(
        {"SERA": sera(y, preds, ph=ph), "MSE": mse, "tw_mse": tw_mse(y, preds, ph=ph)}
    )
    scores.loc["best"] = scores.loc[scores["SERA"][PUBLISHED_MODELS].idxmin()]
    return scores


def comparison(scores: Any, pairs: dict[str, tuple[str, str]]) -> str:
    """One model's scores divided by another's, over the sets, for each labelled pair."""
    rows = []
    for label, (ours, theirs) in pairs.items():
        ratios = scores.xs(ours, level="model") / scores.xs(theirs, level="model")
        cells = (f"{gmean(r):.2f} ({r.median():.2f})" for _, r in ratios.items())
        rows.append((label, f"{(ratios['SERA'] < 1).sum()} of {len(ratios)}", *cells))
    return markdown_table(["ratio", "lower SERA on", "SERA", "MSE", "`tw_mse`"], rows)


def main() -> None:
    sets = {name: published(name) for name in BENCHMARK_SETS}
    tasks = {}
    for name, (train, test, _) in sorted(sets.items(), key=lambda s: s[1][0].frame.size):
        for stack in ("full", "plain") if len(train.y) < ABLATION_ROWS else ("full",):
            model = make_model(train.X, train.y, plain=stack == "plain")
            tasks[name, stack] = partial(
                fit_and_predict, model, train.X, train.y.to_numpy(), test.X
            )
    found = run_tasks(tasks, Path("results/published"), n_jobs=-1, label="stacks")
    for key, result in found.items():
        if isinstance(result, str):
            raise SystemExit(f"{key}: {result}")
    by_set, rows = {}, []
    for name, (train, test, theirs) in sets.items():
        ours = {stack: preds for (of, stack), preds in found.items() if of == name}
        by_set[name] = scores_of(test.y, theirs.assign(**ours), phi_control(train.y))
        seras = by_set[name]["SERA"]
        ratios = (f"{seras[s] / seras['best']:.3f}" if s in ours else "" for s in ("full", "plain"))
        best = seras[PUBLISHED_MODELS].idxmin()
        rows.append((name, len(train.y), best, f"{seras['full']:.4g}", *ratios))
    scores = pd.concat(by_set, names=["set", "model"])
    ablated = scores.loc[[name for name, stack in found if stack == "plain"]]
    headline = {"stack / their best": ("full", "best")}
    parts = {
        "plain stack / their best": ("plain", "best"),
        "stack / plain stack": ("full", "plain"),
    }
    header = ["set", "training rows", "their best", "stack's SERA", *headline, "plain / their best"]
    fill(
        "published-models.md",
        summary=comparison(scores, headline),
        ablation=comparison(ablated, headline | parts),
        sets=markdown_table(header, rows),
    )


if __name__ == "__main__":
    main()
