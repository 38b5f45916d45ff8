"""What all plots share: documentation, colours, axes, legends, and the thinning of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .._base.types import Floats

#: Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
#: Text options under which a user's name is drawn as written, even if it holds dollar signs.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: Legend options that put it in a row above the plot.
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}
#: More points than this are thinned.
MANY_POINTS = 5000

PLOT_DOCS = """
Parameters
----------
y
    The target; NaN is dropped.
xlab
    The target's name.
ax
    The axes to draw on. By default they are those of a new pyplot figure.

Returns
-------
matplotlib.axes.Axes
    The axes drawn on.
"""


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[Any], **options: Any) -> None:
    if len(labels) > 8:
        options = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "x-small"} | options
    for handle, label in zip(handles, labels, strict=True):
        handle.set_label(str(label))
    options = {"loc": "best", "edgecolor": "none"} | options
    box = ax.legend(handles, list(map(str, labels)), **options)
    for text in box.get_texts():
        text.set(**LITERAL)


def line_style(index: int) -> dict[str, Any]:
    turn, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", "--", ":", "-.")[turn % 4], "lw": 1.7}


def visible(*coordinates: Floats, cells: int = 400) -> Any:
    """Indices of points to draw: all of a few, or one for each occupied cell of a fine grid."""
    if len(coordinates[0]) <= MANY_POINTS:
        return np.arange(len(coordinates[0]))
    cell = np.zeros(len(coordinates[0]), dtype=int)
    for values in coordinates:
        place = (values - values.min()) * (cells / (np.ptp(values) or 1))
        cell = cell * (cells + 1) + place.astype(int)
    # Each point writes its index into its cell, so one index is left in every occupied cell.
    owner = np.full((cells + 1) ** len(coordinates), -1)
    owner[cell] = np.arange(len(cell))
    return owner[owner >= 0]
