"""What all plots share: documentation, colours, axes and legends."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes

#: Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
#: Text options under which a user's name is drawn as written, even if it holds dollar signs.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: Legend options that put it in a row above the plot.
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}
#: Once all colours are used, they come again with the next of these dashes.
_DASHES = ("-", "--", ":", "-.")
#: A legend with more entries than this would hide the plot, so by default it goes beside it.
_MAX_ENTRIES_INSIDE = 8
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "x-small"}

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
    """The user's axes, or else those of a new pyplot figure of `size` inches."""
    if ax is not None:
        return ax
    # A program that brings its own axes, such as a server, need never load pyplot.
    from matplotlib import pyplot

    _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[Any], **options: Any) -> None:
    """Add a legend whose labels are drawn as written. `options` go to Matplotlib's `legend`."""
    texts = [str(label) for label in labels]
    # With these, a user who calls `ax.legend()` to move the legend gets the same entries.
    for handle, text in zip(handles, texts, strict=True):
        handle.set_label(text)

    defaults: dict[str, Any] = {"loc": "best", "edgecolor": "none"}
    if len(texts) > _MAX_ENTRIES_INSIDE:
        defaults.update(_BESIDE)
    box = ax.legend(handles, texts, **(defaults | options))
    for entry in box.get_texts():
        entry.set(**LITERAL)


def line_style(index: int) -> dict[str, Any]:
    """The options of the line that has this position among a plot's lines."""
    rounds, colour = divmod(index, len(COLOURS))
    dashes = _DASHES[rounds % len(_DASHES)]
    return {"color": COLOURS[colour], "linestyle": dashes, "linewidth": 1.7}
