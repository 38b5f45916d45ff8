"""Compare the study's default learners with R's on equal folds, for docs/evidence.md."""

from typing import Any

import numpy as np
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.model_selection import KFold

from conformance.bridge import rscript as r
from conformance.real_data import dataset
from conformance.values import encode
from iron_py import phi_control, sera, study

from .pages import fill, markdown_table, write_csv

SETS = [
    *("a7", "abalone", "acceleration", "autoPrice", "availablePower", "fuelConsumption", "wages"),
    *("cpuAct", "housingBoston", "treasury"),  # these three have no nominal column
]
PACKAGES = ["rpart", "ipred", "e1071", "randomForest", "earth"]
MAX_ROWS, FOLDS = 800, 5

_PREDICT = "predict(model, test)"
#: earth's prediction with each term held to its training range, widened by that range's width.
_BOUNDED = """{
    ends <- apply(model$bx, 2, range); width <- ends[2, ] - ends[1, ]
    terms <- t(model.matrix(model, test))
    t(pmin(pmax(terms, ends[1, ] - width), ends[2, ] + width)) %*% model$coefficients
}"""
_RPART = "control = rpart.control(minsplit = 20, cp = 0.01, xval = 0)"
_EARTH = "earth(y ~ ., train, nk = 17, thresh = 0.001, degree = {})"
#: By row of the table: our learner and its parameters, and R's model and its prediction.
PAIRS: dict[str, tuple[str, dict[str, Any], str, str]] = {
    "tree": ("tree", {}, f"rpart(y ~ ., train, {_RPART})", _PREDICT),
    "bagging": (
        "bagging",
        {"n_estimators": 20},
        f"bagging(y ~ ., train, nbagg = 20, {_RPART})",
        _PREDICT,
    ),
    "svm": (
        "svm",
        {"C": 150, "gamma": 0.01},
        "svm(y ~ ., train, cost = 150, gamma = 0.01)",
        _PREDICT,
    ),
    "forest": (
        "forest",
        {"max_features": 5, "n_estimators": 100},
        "randomForest(y ~ ., train, mtry = 5, ntree = 100)",
        _PREDICT,
    ),
    "MARS 1": ("mars", {"max_degree": 1}, _EARTH.format(1), _PREDICT),
    "MARS 2": ("mars", {"max_degree": 2}, _EARTH.format(2), _PREDICT),
    "MARS 1, both bounded": ("mars", {"max_degree": 1}, _EARTH.format(1), _BOUNDED),
    "MARS 2, both bounded": ("mars", {"max_degree": 2}, _EARTH.format(2), _BOUNDED),
}


def ratios(name: str) -> list[float]:
    """For each pair, our SERA over R's, both summed over the same folds of one set."""
    data = dataset(name)
    rows = np.random.default_rng(0).permutation(len(data.y))[:MAX_ROWS]
    X, y = data.X.iloc[rows], np.asarray(data.y, dtype=float)[rows]
    columns = {f"x{j}_": _for_r(X[column]) for j, column in enumerate(X)} | {"y": encode(y)}
    learners, totals = study.default_learners(), np.zeros((len(PAIRS), 2))
    for train, test in KFold(FOLDS).split(y):
        ph, given = phi_control(y[train]), {"all": {"frame": columns}, "held": encode(test + 1)}
        for total, (learner, params, model, predict) in zip(totals, PAIRS.values(), strict=True):
            ours = clone(learners[learner].estimator)
            ours["model"].regressor.set_params(**params)
            if "random_state" in ours["model"].regressor.get_params():
                ours["model"].regressor.random_state = 0
            preds = ours.fit(X.iloc[train], y[train]).predict(X.iloc[test])
            theirs = r.run(
                "{ set.seed(0); train <- all[-held, ]; test <- all[held, ]; "
                f"model <- suppressWarnings({model}); as.vector({predict}) }}",
                **given,
            )
            total += [sera(y[test], p, ph=ph) for p in (preds, theirs)]
    return (totals[:, 0] / totals[:, 1]).tolist()


def _for_r(column: Any) -> Any:
    if column.dtype.kind in "iuf":
        return encode(column)
    return {"factor": encode(column.factorize(sort=True)[0])}


def write(found: dict[str, list[float]], versions: str) -> None:
    write_csv("learners.csv", ["set", *PAIRS], [(name, *row) for name, row in found.items()])
    rows = [
        (pair, *(f"{summary(by_set):#.3g}" for summary in (gmean, min, max)))
        for pair, by_set in zip(PAIRS, np.transpose(list(found.values())), strict=True)
    ]
    table = markdown_table(["learner", "our SERA over R's", "lowest set", "highest set"], rows)
    print(table)
    fill(learners=f"{table}\n\nMeasured against {versions}.")


def main() -> None:
    if absent := [package for package in PACKAGES if r.version(package) is None]:
        raise SystemExit(f"Install these packages in R: {', '.join(absent)}.")
    versions = ", ".join(f"{package} {r.version(package)}" for package in PACKAGES)
    write({name: ratios(name) for name in sorted(SETS)}, versions)


if __name__ == "__main__":
    main()
