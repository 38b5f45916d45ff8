"""Plots of how good predictions are: predictions against the truth, utility, and alarms."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .._base.alignment import refuse_reordered
from .._base.docs import shares_docs
from .._base.input import as_column, finite_vector, same_length, sorted_sample
from .._base.options import choice
from .._base.types import Data, Floats
from .._engine.cases import refuse_no_cases
from .._relevance.control import Control, Relevance, as_relevance
from .._relevance.phi import phi
from .._reports.alarms import Alarms
from .._reports.utility import loss_control, utility
from ._scale import Scale, scale_of
from ._style import LITERAL, PLOT_DOCS, axes, legend, line_style
from ._thinning import MANY_POINTS, visible

#: The utility surface has about this many points along each side.
_GRID_POINTS = 300
#: The edges of the utility's colours. They lie 0.1 apart, so that 0 is the middle of one colour.
_UTILITY_LEVELS = np.linspace(-1.05, 1.05, 22)
_UTILITY_TICKS = (-1, -0.5, 0, 0.5, 1)
#: The plot of alarms ends at this many for each rare case.
_ALARMS_SHOWN = 5
#: The plot of alarms is this many times as high as the number of rare cases.
_HITS_HEADROOM = 1.03


@shares_docs(PLOT_DOCS)
def predictions(
    trues: Data, preds: Data, ph: Relevance, *, name: str = "", ax: Axes | None = None
) -> Axes:
    """Draw one model's predictions against the truth, coloured by relevance, with `name` above.

    Of many points that would cover the same spot, one is drawn.

    Parameters
    ----------
    trues, preds
        The observed target, and one model's predictions of it.
    ph
        A control, or any function from the target to [0, 1].
    name
        The title.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.plot.predictions([1, 2, 9], [2, 2, 6], lambda y: y / 9)
    """
    refuse_reordered(trues=trues, preds=preds)
    y = finite_vector(trues, "trues")
    predicted = finite_vector(preds, "preds")
    same_length(predicted, "preds", len(y))
    refuse_no_cases(len(y))
    scale = scale_of(y)

    shown = visible(scale.forward(y), scale.forward(predicted))
    # Relevance is computed from the target in its own type, as the scores compute it.
    shown_trues = as_column(trues, "trues")[shown]
    relevance = phi(shown_trues, as_relevance(ph, "ph"))
    # The most relevant cases are drawn last, so that they lie on top.
    order = relevance.argsort()
    rows = shown[order]
    is_crowded = len(rows) > MANY_POINTS

    ax = axes(ax)
    dots = ax.scatter(
        y[rows],
        predicted[rows],
        c=relevance[order],
        s=5 if is_crowded else 18,
        cmap="viridis_r",
        vmin=0,
        vmax=1,
        linewidths=0,
        rasterized=is_crowded,
    )
    _draw_diagonal(ax, scale, low=y.min(), high=y.max())
    scale.apply(ax, "x", "True value")
    scale.apply(ax, "y", "Prediction")
    ax.set_title(name, **LITERAL)
    ax.figure.colorbar(dots, ax=ax, label="Relevance")
    return ax


def _draw_diagonal(ax: Axes, scale: Scale, *, low: float, high: float) -> None:
    """Draw the line on which perfect predictions lie."""
    style: dict[str, Any] = {"color": "0.4", "linewidth": 0.8}
    if scale.width:
        # Matplotlib refuses a slope on a compressed axis.
        ax.axline((low, low), (high, high), **style)
    else:
        # A constant target has no second point to give.
        ax.axline((low, low), slope=1, **style)


@shares_docs(PLOT_DOCS)
def utility_surface(
    y: Data,
    ph: Control,
    *,
    p: float = 0.5,
    tolerance: float | None = None,
    as_uba: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the utility of every prediction of every true value, over the range of `y`.

    Parameters
    ----------
    ph, p, tolerance, as_uba
        As for `utility`.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.plot.utility_surface([1, 30], ip.phi_control([1, 2, 3, 4, 5, 7, 30]))
    """
    sample = sorted_sample(y, "y")
    if sample[0] == sample[-1]:
        raise ValueError("y is constant, so there is no range to draw. Pass the whole target.")
    if as_uba and tolerance is None:
        # `utility` would derive the tolerance from the grid, but it must come from the real cases.
        tolerance = loss_control(sample)
    scale = scale_of(sample)
    grid = _surface_grid(sample, scale)
    trues, preds = np.meshgrid(grid, grid)
    utilities = utility(trues.ravel(), preds.ravel(), ph, p=p, as_uba=as_uba, tolerance=tolerance)
    surface = utilities.reshape(trues.shape)

    ax = axes(ax, size=(5.6, 4.4))
    filled = ax.contourf(grid, grid, surface, levels=_UTILITY_LEVELS, cmap="RdBu")
    scale.apply(ax, "x", "True value")
    scale.apply(ax, "y", "Prediction")
    ax.figure.colorbar(filled, ax=ax, label="Utility", ticks=_UTILITY_TICKS)
    return ax


def _surface_grid(sample: Floats, scale: Scale) -> Floats:
    """Half of the grid follows the cases, so that a long tail does not blur the bumps."""
    half = _GRID_POINTS // 2
    among_cases = np.quantile(sample, np.linspace(0, 1, half))
    along_axis = scale.spaced(sample[0], sample[-1], half)
    return np.union1d(among_cases, along_axis)


@shares_docs(PLOT_DOCS)
def alarms(result: Alarms, *, side: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each model's hits against the alarms raised, from its most extreme prediction down.

    Parameters
    ----------
    result
        From `iron_py.alarms`.
    side
        "high" or "low". It is needed only if both have rare cases.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.plot.alarms(ip.alarms([1, 2, 9], [2, 1, 6], lambda y: y / 9))
    """
    if not isinstance(result, Alarms):
        raise ValueError(f"result must come from alarms(...), not be a {type(result).__name__}.")
    table = result.columns
    side = _chosen_side(result, side)
    rows = [row for row, side_of_row in enumerate(table["side"]) if side_of_row == side]
    rare = table["rare"][rows[0]]

    ax = axes(ax)
    handles: list[Artist] = []
    labels = []
    for position, row in enumerate(rows):
        model = table["model"][row]
        raised, hits = result.curves[model, side]
        handles += ax.plot(raised, hits, **line_style(position))
        labels.append(f"{model} (average precision {table['average_precision'][row]:.2f})")

    # Every model's curve ends where all cases have raised an alarm.
    all_cases = raised[-1]
    handles += ax.plot([0, all_cases], [0, rare], color="0.6", linestyle=":")
    labels.append("chance")
    handles.append(ax.axvline(rare, color="0.6", linewidth=0.8))
    labels.append("as many alarms as rare cases")

    ax.set_xlabel("Alarms raised")
    ax.set_ylabel(f"Hits among {rare:,g} {side} cases")
    ax.set_xlim(0, min(all_cases, _ALARMS_SHOWN * rare))
    ax.set_ylim(0, _HITS_HEADROOM * rare)
    legend(ax, handles, labels, fontsize="small")
    return ax


def _chosen_side(result: Alarms, side: str | None) -> str:
    """The side that the user asked for, or else the only one that has rare cases."""
    sides = list(dict.fromkeys(result.columns["side"]))
    if side is None and len(sides) == 1:
        return sides[0]
    return choice(side, "side", sides)
