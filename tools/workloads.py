"""What the benchmark times: the inputs, and each call beside its peers."""

import io
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import imbreg
import isodistrreg
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import xarray as xr
from scores.continuous import tw_squared_error
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold
from statsmodels.stats.stattools import medcouple

import iron_py as ip
from conformance.real_data import dataset
from iron_py import learn, plot


class Input:
    def __init__(self, variant: str, rows: int) -> None:
        rng = np.random.default_rng(rows)
        y = rng.lognormal(size=rows)
        if variant == "tied":
            y = rng.poisson(3, rows).astype(float)
        elif variant == "normal":
            y = rng.normal(size=rows)
        elif variant == "integers":
            y = (1000 * y).astype(np.int64)
        elif variant == "sorted":
            y.sort()
        elif variant == "real":
            y = rng.choice(dataset("house16H").y.to_numpy(float), rows)
        p = y + y.std() * rng.normal(size=rows)
        points = np.c_[np.quantile(y, np.linspace(0.01, 0.99, 50)), np.linspace(0, 1, 50)]
        self.ph = ip.phi_range(y, points) if variant == "50 points" else ip.phi_control(y)
        self.their_ph = imbreg.phi_control(y, "range", control_pts=self.ph.points)
        form = {"pandas": pd.Series, "Polars": pl.Series}.get(variant, np.asarray)
        self.y, self.p = form(y), form(p.astype(np.float32) if variant == "float32" else p)
        self.columns = [self.p]
        if variant == "20 models":
            self.columns = [p + k / 20 for k in range(20)]
            self.p = {f"m{k}": column for k, column in enumerate(self.columns)}
        elif variant == "20 models in a matrix":
            self.p = p[:, None] + np.arange(20) / 20
            self.columns = list(self.p.T)
        self.phi, self.shift = ip.phi(y, self.ph), 0.0

    def new_control(self) -> ip.PhiControl:
        """One that no call has seen. Making it is part of the time."""
        # The step grows with the values, or rounding would lose it on house prices.
        self.shift += 1e-12 * abs(self.ph.points[-1, 0])
        return ip.PhiControl("extremes", self.ph.points + np.array([self.shift, 0, 0]))

    @cached_property
    def pair(self) -> dict[str, Any]:
        return {"a": self.p, "b": self.p + 0.1}

    @cached_property
    def groups(self) -> np.ndarray:
        return np.random.default_rng(0).integers(10_000, size=len(self.y))

    @cached_property
    def X(self) -> np.ndarray:
        return np.random.default_rng(0).normal(size=(len(self.y), 10))

    @cached_property
    def model(self) -> Ridge:
        return Ridge().fit(self.X, self.y)

    @cached_property
    def scorer(self) -> Any:
        return learn.sera_scorer(self.ph)


class Workload(NamedTuple):
    ours: Callable[[Input], Any]
    #: R source for the same numbers, which sees y, p, ph and phis.
    iron: str | None = None
    #: A Python package's call for the same job, by its name.
    peer: tuple[str, Callable[[Input], Any]] | None = None

    @property
    def comparable(self) -> bool:
        """Whether to compare results. Where IRon has no such call, a peer only sets the pace."""
        return self.iron is not None


def mse_floor(d: Input) -> list[float]:
    return [metrics.mean_squared_error(d.y, column) for column in d.columns]


def _their_sera(d: Input, phi: np.ndarray) -> list[float]:
    return [imbreg.sera_score(d.y, column, phi, tloss=0.001) for column in d.columns]


def _their_tw(d: Input) -> Any:
    """Its nearest weight to ours: a straight ramp from the median to the high fence."""
    median, fence = d.ph.points[[d.ph.npts // 2, -1], 0]
    preds, y, far = xr.DataArray(d.p), xr.DataArray(d.y), 1e9
    return tw_squared_error(preds, y, (fence, far), interval_where_positive=(median, 2 * far))


def _rendered(ax: Any) -> None:
    ax.figure.savefig(io.BytesIO())
    plt.close(ax.figure)


def _error(name: str, theirs: Callable[..., float]) -> Workload:
    ours, peer = getattr(ip, name), ("scikit-learn", lambda d: theirs(d.y, d.p))
    return Workload(lambda d: ours(d.y, d.p), f"IRon:::{name}(y, p)", peer)


_MSE_SCORER = metrics.get_scorer("neg_mean_squared_error")
_STANDARD = "imbreg", lambda d: imbreg.phi_control(d.y)["control_pts"]
WORKLOADS = {
    "sera(ph=)": Workload(
        lambda d: ip.sera(d.y, d.p, ph=d.ph),
        "sera(y, p, ph = ph)",
        ("imbreg", lambda d: _their_sera(d, imbreg.phi(d.y, d.their_ph))),
    ),
    "sera(ph=), a new control": Workload(lambda d: ip.sera(d.y, d.p, ph=d.new_control())),
    "sera(step=None, return_err)": Workload(
        lambda d: ip.sera(d.y, d.p, ph=d.ph, step=None, return_err=True),
        peer=("NumPy's argsort", lambda d: np.argsort(d.y)),
    ),
    "sera(phi_trues)": Workload(
        lambda d: ip.sera(d.y, d.p, d.phi),
        "sera(y, p, phis)",
        ("imbreg", lambda d: _their_sera(d, d.phi)),
    ),
    "sera(return_err)": Workload(
        lambda d: ip.sera(d.y, d.p, ph=d.ph, return_err=True).errors,
        "sera(y, p, ph = ph, return.err = TRUE)$errors",
    ),
    "ser": Workload(lambda d: ip.ser(d.y, d.p, ph=d.ph, t=0.5), "ser(y, p, ph = ph, t = 0.5)"),
    "phi": Workload(
        lambda d: ip.phi(d.y, d.ph), "phi(y, ph)", ("imbreg", lambda d: imbreg.phi(d.y, d.their_ph))
    ),
    "phi_control": Workload(
        lambda d: ip.phi_control(d.y).control_pts, "phi.control(y)$control.pts"
    ),
    "phi_control, beside a sort": Workload(
        lambda d: ip.phi_control(d.y), peer=("NumPy's sort", lambda d: np.sort(d.y))
    ),
    "phi_control(asym=False)": Workload(
        lambda d: ip.phi_control(d.y, asym=False).control_pts,
        "phi.control(y, asym = FALSE)$control.pts",
        _STANDARD,
    ),
    "medcouple": Workload(
        lambda d: ip.medcouple(d.y), "mc(y)", ("statsmodels", lambda d: medcouple(d.y))
    ),
    "adjbox_stats": Workload(lambda d: ip.adjbox_stats(d.y).fence, "adjboxStats(y)$fence"),
    "boxplot_stats": Workload(lambda d: ip.boxplot_stats(d.y).stats, "boxplot.stats(y)$stats"),
    "eval_stats": Workload(
        lambda d: ip.eval_stats("y", {"y": d.y}, {"y": d.y}, d.p)["overall"],
        "eval.stats(y ~ ., data.frame(y), data.frame(y), p)$overall",
    ),
    "mae": _error("mae", metrics.mean_absolute_error),
    "mse": _error("mse", metrics.mean_squared_error),
    "rmse": _error("rmse", metrics.root_mean_squared_error),
    "corr": Workload(
        lambda d: ip.corr(d.y, d.p),
        "IRon:::corr(y, p)",
        ("NumPy", lambda d: np.corrcoef(d.y, d.p)[0, 1]),
    ),
    "bias": Workload(lambda d: ip.bias(d.y, d.p), "IRon:::bias(y, p)"),
    "variance": Workload(
        lambda d: ip.variance(d.p), "IRon:::variance(p)", ("NumPy", lambda d: np.var(d.p))
    ),
    "sera_weights": Workload(lambda d: ip.sera_weights(d.y, d.ph)),
    "SeraAccumulator": Workload(lambda d: ip.SeraAccumulator(d.ph).update(d.y, d.p).result()),
    "dominance, 2 models": Workload(lambda d: ip.dominance(d.y, d.pair, ph=d.ph)),
    "evaluate": Workload(lambda d: ip.evaluate(d.y, d.p, d.ph)),
    "evaluate, 10,000 groups": Workload(
        lambda d: ip.evaluate(d.y, d.p, d.ph, by=d.groups),
        peer=("evaluate, ungrouped", lambda d: ip.evaluate(d.y, d.p, d.ph)),
    ),
    "skill": Workload(lambda d: ip.skill(d.y, d.p, d.ph)),
    "skill, beside a full fit": Workload(
        lambda d: ip.skill(d.y, d.p, d.ph),
        peer=("isodistrreg", lambda d: isodistrreg.IDR(d.y, d.p)),
    ),
    "tw_mse": Workload(lambda d: ip.tw_mse(d.y, d.p, d.ph), peer=("scores", _their_tw)),
    "alarms": Workload(
        lambda d: ip.alarms(d.y, d.p, d.ph),
        peer=(
            "scikit-learn's average precision",
            lambda d: metrics.average_precision_score(d.phi == 1, d.p),
        ),
    ),
    "compare": Workload(lambda d: ip.compare(d.y, *d.pair.values(), d.ph)),
    "sera_r2": Workload(lambda d: ip.sera_r2(d.y, d.p, ph=d.ph)),
    "sera_difference": Workload(lambda d: ip.sera_difference(d.y, *d.pair.values(), ph=d.ph)),
    "target_summary": Workload(lambda d: ip.target_summary(d.y, d.ph)),
    "sera_scorer": Workload(
        lambda d: d.scorer(d.model, d.X, d.y),
        peer=("MSE scorer", lambda d: _MSE_SCORER(d.model, d.X, d.y)),
    ),
    "RelevanceWeightedRegressor(Ridge).fit": Workload(
        lambda d: learn.RelevanceWeightedRegressor(Ridge()).fit(d.X, d.y),
        peer=("Ridge, given weights", lambda d: Ridge().fit(d.X, d.y, d.phi)),
    ),
    "RelevanceStratifiedKFold": Workload(
        lambda d: list(learn.RelevanceStratifiedKFold(ph=d.ph).split(d.X, d.y)),
        peer=(
            "StratifiedKFold, 2 classes",
            lambda d: list(StratifiedKFold(shuffle=True).split(d.X, d.phi > 0.5)),
        ),
    ),
    "phi_plot, rendered": Workload(
        lambda d: _rendered(ip.phi_plot(d.y, d.ph)), "{phiPlot(y, ph); NULL}"
    ),
    "plot.relevance, rendered": Workload(lambda d: _rendered(plot.relevance(d.y, {"a": d.ph}))),
    "plot.ser_curves, rendered": Workload(
        lambda d: _rendered(plot.ser_curves(ip.dominance(d.y, d.pair, ph=d.ph)))
    ),
    "plot.predictions, rendered": Workload(lambda d: _rendered(plot.predictions(d.y, d.p, d.ph))),
}

_FITS = ("phi_control", "phi_control(asym=False)", "medcouple")
#: The calls that each variant of the input can change. A variant differs in one way from "skewed",
#: which is a lognormal target in NumPy, with one model and three control points.
AFFECTED = {
    **dict.fromkeys(
        ["tied", "real", "normal"], ("sera(ph=)", "sera(ph=), a new control", "phi", *_FITS)
    ),
    **dict.fromkeys(["sorted", "pandas", "Polars"], ("sera(ph=)", "phi", *_FITS)),
    **dict.fromkeys(["float32", "integers", "20 models", "20 models in a matrix"], ("sera(ph=)",)),
    "50 points": ("sera(ph=)", "phi", "tw_mse"),
}
