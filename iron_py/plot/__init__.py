"""Plots of relevance, SER curves and predictions.

Each function draws on `ax`, or on a new pyplot figure, and returns the axes. Save with
`ax.figure.savefig(...)`, or call `matplotlib.pyplot.show()`. Names are drawn as they are written,
never as mathematics. Where the middle 80% of a target would fill under a tenth of its axis, the
axis is compressed and its label says so.
"""

from ._scores import alarms, predictions, ser_curves, utility_surface
from ._target import phi_plot, relevance, resampling

__all__ = [
    "alarms",
    "phi_plot",
    "predictions",
    "relevance",
    "resampling",
    "ser_curves",
    "utility_surface",
]


def __dir__() -> list[str]:
    return __all__
