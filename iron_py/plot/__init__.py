"""Plots of relevance, SER curves and predictions.

Each function draws on `ax`, or on a new pyplot figure, and returns the axes. Save with
`ax.figure.savefig(...)`, or call `matplotlib.pyplot.show()`. Names are drawn as they are written,
never as mathematics. Where the middle 80% of a target would fill under a tenth of its axis, the
axis is compressed and its label says so.
"""

# Read _target.py first, which has the plots of the target and its relevance. _ser_curves.py and
# _scores.py have the plots of predictions. They share _style.py for colours and legends, _scale.py
# for the target's axis, _bins.py for histograms, and _thinning.py for very many points.

from ._scores import alarms, predictions, utility_surface
from ._ser_curves import ser_curves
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
