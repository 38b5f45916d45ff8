"""A user's program. `.ci/run` has mypy and pyright check it, and pytest imports it."""

from typing import Any, assert_type

import jax
import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

import iron_py as ip

models = ip.datasets.make_example()
y = models.pop("y")
ph = ip.phi_control(y, extr_type="high")
assert_type(ip.phi.control([1, 2.5, None]), ip.PhiControl)
assert_type(ip.phi(y, ph), NDArray[np.float64])
assert_type(ip.sera_weights([1, 2], ph), NDArray[np.float64])

assert_type(ip.sera(y, y + 1, ph=ph), float)
assert_type(ip.sera(y, 4.0, ph=ph, nan_policy="omit"), float)
assert_type(ip.sera(y, models, ph=ph), dict[Any, float])
assert_type(ip.sera(y, models, ph=ph, return_err=True), ip.SeraResult)
assert_type(ip.ser(y, models, ph=ph, t=0.5), dict[Any, float])
assert_type(ip.sera_r2(y, [1.0] * len(y), ph=ph), float)
assert_type(ip.mse(pl.Series(y), pl.Series(y)), float)
assert_type(ip.mse(pl.Series(y), pl.DataFrame(models)), dict[Any, float])
assert_type(ip.sera(pd.Series(y), pd.Series(y), ph=ph), float)
assert_type(ip.sera(pd.Series(y), pd.DataFrame(models), ph=ph), dict[Any, float])
assert_type(ip.SeraAccumulator(ph).update(y, y).result(return_err=True), ip.SeraResult)
ip.plot.ser_curves(ip.dominance(y, models, ph=ph))
ip.learn.sera_scorer(ph, step=None)

tensor = jax.numpy.asarray(y)
assert_type(ip.phi(tensor, ph), jax.Array)
assert_type(ip.sera_loss(tensor, tensor, ph), jax.Array)
assert_type(ip.sera_loss(tensor, tensor, ph, sample_weight=tensor > 0, reduction="none"), jax.Array)
assert_type(ip.sera_loss(y, ip.phi(y, ph), ph, reduction="sum"), np.float64)
assert_type(ip.sera_loss(y, ip.phi(y, ph), ph, reduction="none"), NDArray[np.float64])


def mistakes() -> None:
    """Both checkers report an ignore that nothing needs."""
    ip.phi_control(y, extr_type="hi")  # type: ignore[arg-type]
    ip.sera(y, y, ph=ph, nan_policy="drop")  # type: ignore[call-overload]
    ip.mse("y", y)  # type: ignore[arg-type]
    ip.ser(y, y, ph=y)  # type: ignore[call-overload]
