"""Tune weighted boosting on the authors' splits, and write docs/published-models.md."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from scipy.stats import gmean, loguniform, uniform
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from conformance.real_data import BENCHMARK_SETS, published
from iron_py import phi_control, sera
from iron_py.learn import RelevanceStratifiedKFold, RelevanceWeightedRegressor, sera_scorer
from iron_py.study import HyperbandSearchCV
from iron_py.study._runner import run_tasks

from .pages import fill, markdown_table

BOOSTING = {
    "learning_rate": loguniform(0.015, 0.15),
    "num_leaves": [3, 4, 6, 8, 12, 16, 24, 32, 48],
    "min_child_samples": [2, 3, 5, 10, 20, 40],
    "subsample": uniform(0.5, 0.5),
    "colsample_bytree": uniform(0.5, 0.5),
    "reg_lambda": loguniform(0.01, 30),
    "extra_trees": [False, True],
    "linear_tree": [False, True],
    "linear_lambda": loguniform(0.001, 3),
}


def tune_and_predict(search: HyperbandSearchCV, X: Any, y: Any, X_test: Any) -> Iterator[Any]:
    """The test target never enters here."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield clone(search.estimator).fit(X, y).predict(X_test).tolist()
        preds = search.fit(X, y).predict(X_test)
    yield {"preds": preds.tolist(), "params": search.best_params_}


def make_search(y: Any) -> HyperbandSearchCV:
    ph = phi_control(y)
    # Clipping to the training range keeps linear leaves from extrapolating.
    prepare = make_column_transformer(
        (MinMaxScaler(clip=True), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    trees = LGBMRegressor(subsample_freq=1, n_jobs=1, random_state=0, verbose=-1)
    model = RelevanceWeightedRegressor(Pipeline([("prepare", prepare), ("trees", trees)]), ph=ph)
    space = {f"estimator__trees__{name}": values for name, values in BOOSTING.items()}
    return HyperbandSearchCV(
        model,
        space | {"blend": [0.0, 0.03, 0.1, 0.3, 0.6]},
        resource="estimator__trees__n_estimators",
        min_resources=60,
        max_resources=1620,
        scoring=sera_scorer(ph),
        cv=RelevanceStratifiedKFold(5 if len(y) < 5000 else 3, ph=ph),
    )


def main() -> None:
    sets = {name: published(name) for name in BENCHMARK_SETS}
    tasks = {
        name: partial(tune_and_predict, make_search(train.y), train.X, train.y.to_numpy(), test.X)
        for name, (train, test, _) in sorted(sets.items(), key=lambda s: -s[1][0].frame.size)
    }
    found = run_tasks(tasks, Path("results/published"), n_jobs=-1, label="sets")
    rows, ratios = [], []
    for name, (train, test, theirs) in sets.items():
        if isinstance(found[name], str):
            raise SystemExit(f"{name}: {found[name]}")
        ph, params = phi_control(train.y), found[name]["params"]
        ours, scores = sera(test.y, found[name]["preds"], ph=ph), sera(test.y, theirs, ph=ph)
        best = min(scores, key=scores.get)
        ratios.append((ours / scores["XGBoost_SERA"], ours / scores[best]))
        leaves = "linear" if params["estimator__trees__linear_tree"] else "constant"
        shown = (f"{ratio:.3f}" for ratio in ratios[-1])
        rows.append((name, f"{ours:.4g}", *shown, best, params["blend"], leaves))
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
    header = ["set", "our SERA", "/ XGBoost_SERA", "/ their best", "their best", "blend", "leaves"]
    fill("published-models.md", summary=summary, sets=markdown_table(header, rows))


if __name__ == "__main__":
    main()
