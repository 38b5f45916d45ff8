"""Relevance functions and SERA for imbalanced regression, with the numbers of R's IRon."""

# This file only gathers the public names. The folders are layers, and each imports only from those
# before it: _base, _robust, _relevance, _scores, _engine, _reports, and then the public modules.
# Each folder's __init__.py says what it holds. To see how a score is computed, start at
# _reports/sera.py.

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._base.citation import citation
from ._base.warning import RelevanceWarning
from ._relevance.control import PhiControl
from ._relevance.extremes import phi_extremes
from ._relevance.fit import phi_control
from ._relevance.phi import phi
from ._relevance.points import phi_range
from ._reports.accumulator import SeraAccumulator
from ._reports.alarms import Alarms, alarms
from ._reports.curves import SeraResult
from ._reports.difference import Comparison, SeraDifference, compare, sera_difference
from ._reports.dominance import Dominance, dominance
from ._reports.evaluate import evaluate
from ._reports.evaluation import Evaluation
from ._reports.sera import ser, sera, sera_r2, tw_mse
from ._reports.skill import skill
from ._reports.standard import bias, corr, eval_stats, mae, mse, rmse, variance
from ._reports.summary import TargetSummary, target_summary
from ._reports.training import sera_loss, sera_weights
from ._reports.utility import UtilityScores, loss_control, utility, utility_scores
from ._robust.boxplot import BoxStats, adjbox_stats, boxplot_stats
from ._robust.medcouple import medcouple

__version__ = "0.4.0"

__all__ = [
    "Alarms",
    "BoxStats",
    "Comparison",
    "Dominance",
    "Evaluation",
    "PhiControl",
    "RelevanceWarning",
    "SeraAccumulator",
    "SeraDifference",
    "SeraResult",
    "TargetSummary",
    "UtilityScores",
    "adjbox_stats",
    "alarms",
    "bias",
    "boxplot_stats",
    "citation",
    "compare",
    "corr",
    "dominance",
    "eval_stats",
    "evaluate",
    "loss_control",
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
    "sera_loss",
    "sera_r2",
    "sera_weights",
    "skill",
    "target_summary",
    "tw_mse",
    "utility",
    "utility_scores",
    "variance",
]

#: These public modules need further libraries, so each is imported when it is first used.
_MODULES = ["dask", "datasets", "learn", "plot", "resample", "study", "verify"]


def __dir__() -> list[str]:
    return [*__all__, *_MODULES, "__version__"]


if TYPE_CHECKING:
    from . import dask as dask
    from . import datasets as datasets
    from . import learn as learn
    from . import plot as plot
    from . import resample as resample
    from . import study as study
    from . import verify as verify
    from .plot import phi_plot
else:

    def __getattr__(name: str) -> Any:
        """Load the modules that need another library when they are first used."""
        if name == "phi_plot":
            return import_module(".plot", __name__).phi_plot
        if name in _MODULES:
            return import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
