"""Relevance functions and SERA for imbalanced regression, with the numbers of R's IRon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._accumulator import SeraAccumulator
from ._boxplot import BoxStats, adjbox_stats, boxplot_stats
from ._compare import SeraDifference, sera_difference, sera_r2
from ._control import PhiControl
from ._dominance import Dominance, dominance
from ._medcouple import medcouple
from ._relevance import phi, phi_control, phi_extremes, phi_range
from ._sera import ser, sera, sera_weights
from ._standard import bias, corr, eval_stats, mae, mse, rmse, variance
from ._summary import TargetSummary, target_summary
from ._totals import SeraResult
from ._warning import RelevanceWarning

__version__ = "0.1.0"

__all__ = [
    "BoxStats",
    "Dominance",
    "PhiControl",
    "RelevanceWarning",
    "SeraAccumulator",
    "SeraDifference",
    "SeraResult",
    "TargetSummary",
    "adjbox_stats",
    "bias",
    "boxplot_stats",
    "corr",
    "dominance",
    "eval_stats",
    "mae",
    "medcouple",
    "mse",
    "phi",
    "phi_control",
    "phi_extremes",
    "phi_plot",
    "phi_range",
    "rmse",
    "ser",
    "sera",
    "sera_difference",
    "sera_r2",
    "sera_weights",
    "target_summary",
    "variance",
]

if TYPE_CHECKING:
    from .plot import phi_plot
else:

    def __getattr__(name: str) -> Any:
        """Load the modules that need another library when they are first used."""
        if name == "phi_plot":
            return import_module(".plot", __name__).phi_plot
        if name in ("dask", "datasets", "learn", "plot", "study"):
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
