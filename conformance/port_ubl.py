"""iron_py's counterparts of the expressions in ubl.py, which take decoded arguments.

The resamplers are imported on use, since `verify` must run without scikit-learn.
"""

from typing import Any

import numpy as np
import polars as pl

import iron_py
from iron_py import phi_control, utility, utility_scores
from iron_py._reports.utility import loss_control

from .summaries import summary
from .values import encode


def util(
    y: Any, ypred: Any, phi_parms: Any = None, event_thr: float = 1, beta: float = 1, **options: Any
) -> dict:
    ph = phi_parms or phi_control(y, asym=False)
    options["tolerance"] = options.pop("tloss") if "tloss" in options else loss_control(y)
    scores = utility_scores(y, ypred, ph, threshold=event_thr, beta=beta, **options)
    return {
        "u": utility(y, ypred, ph, **options),
        "MU": scores.mean,
        "NMU": scores.normalised,
        "P": scores.precision,
        "R": scores.recall,
        "Fm": scores.f,
    }


def precision_and_recall(**arguments: Any) -> dict:
    return {name: score for name, score in util(**arguments).items() if name in ("P", "R")}


def distances(dat: pl.DataFrame, dist: Any, p: float = 2) -> Any:
    return iron_py.resample.distances(dat, dist, p if dist == "p-norm" else 2)


def neighbours(dat: pl.DataFrame, dist: Any, k: int, p: float = 2) -> Any:
    return iron_py.resample.neighbours(dat, dist, p if dist == "p-norm" else 2, k) + 1


def sizes(method: str, y: Any, x: Any = None, **options: Any) -> dict:
    sampler = _sampler(method, options)
    total = len(sampler.fit_resample(np.arange(len(y)) if x is None else x, y)[1])
    if not sampler.bumps_:
        return {"total": total}
    bumps = dict(zip(sampler.bumps_[0]._fields, zip(*sampler.bumps_, strict=True), strict=True))
    # As in R, the rows that came out are counted.
    tags = np.searchsorted(bumps["low"], y[sampler.sample_indices_], side="right") - 1
    return bumps | {"after": np.bincount(tags, minlength=len(sampler.bumps_)), "total": total}


def rows(method: str, dat: pl.DataFrame, runs: int, **options: Any) -> dict:
    sampler, tables = _sampler(method, options), []
    for run in range(runs):
        X, y = sampler.set_params(random_state=run).fit_resample(dat.drop("y"), dat["y"])
        tables.append(X.with_columns(y, run=run))
    given = {c.name: _numbers(c) if c.dtype.is_numeric() else {"factor": _numbers(c)} for c in dat}
    return summary(given, {column.name: _numbers(column) for column in pl.concat(tables)})


def _numbers(column: pl.Series) -> list:
    return encode(column.to_numpy().astype(float))


def _sampler(method: str, options: dict) -> Any:
    lowered = {name.lower(): value for name, value in options.items()}
    return getattr(iron_py.resample, method)(**lowered, random_state=0, as_ubl=True)


FUNCTIONS: dict[str, Any] = {
    "EvalRegressMetrics": precision_and_recall,
    **{function.__name__: function for function in (util, distances, neighbours, sizes, rows)},
}
