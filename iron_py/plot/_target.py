"""Plots of the target: its relevance, and its histogram."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._base.docs import shares_docs
from .._base.input import finite_vector, sorted_sample
from .._base.types import Data, Floats
from .._base.warning import warn
from .._relevance.control import Function, PhiControl, Relevance, as_relevance
from .._relevance.fit import phi_control
from .._relevance.phi import phi
from .._robust.boxplot import adjbox_stats
from ._bins import bin_edges
from ._scale import Scale, scale_of
from ._style import ABOVE, PLOT_DOCS, axes, legend, line_style
from ._thinning import visible

#: A relevance curve has this many points over the target's range.
_CURVE_POINTS = 600
#: A control's curve has this many more between each two of its control points.
_SEGMENT_POINTS = 80
#: The room beside the outermost value, as a share of the axis.
_MARGIN = 0.03
#: Matplotlib's names for the five numbers of a boxplot, from the lowest.
_BOX_PARTS = ("whislo", "q1", "med", "q3", "whishi")


@shares_docs(PLOT_DOCS)
def phi_plot(
    ds: Data,
    phi_parms: Relevance | None = None,
    limits: Data | None = None,
    xlab: str = "y",
    *,
    ax: Axes | None = None,
    **fit_options: Any,
) -> Axes:
    """Draw a relevance function and its control points, under the target's adjusted boxplot.

    Parameters
    ----------
    ds
        The target; NaN is dropped.
    phi_parms
        A control, or any function from the target to [0, 1]. By default it is
        `phi_control(ds, **fit_options)`.
    limits
        Target values to mark with dashed lines.
    **fit_options
        As for `phi_control`.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.phi_plot([1, 2, 3, 4, 5, 7, 30], limits=[10])
    """
    sample = sorted_sample(ds, "ds")
    marks = [] if limits is None else finite_vector(limits, "limits").tolist()
    if phi_parms is None:
        phi_parms = phi_control(ds, **fit_options)
    elif fit_options:
        warn(f"phi_parms is drawn as it is, so {', '.join(fit_options)} has no effect. Drop one.")
    ph = as_relevance(phi_parms, "phi_parms")
    scale = scale_of(sample)

    ax = axes(ax)
    _draw_boxplot(_strip_above(ax), sample, scale)
    _draw_relevance(ax, [ph], sample, scale, xlab)
    for mark in marks:
        ax.axvline(mark, color="0.45", linestyle="--", linewidth=1)
    return ax


@shares_docs(PLOT_DOCS)
def relevance(
    y: Data, controls: Mapping[Any, Relevance], *, xlab: str = "y", ax: Axes | None = None
) -> Axes:
    """Draw named relevance functions over the target's histogram, whose peak is scaled to 1.

    Parameters
    ----------
    controls
        Controls, or any functions from the target to [0, 1], by name.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.plot.relevance([1, 2, 3, 4, 5, 7, 30], {"linear": lambda y: y / 30})
    """
    sample = sorted_sample(y, "y")
    # A control in IRon's form is a mapping too, but not one from names to controls.
    if not isinstance(controls, Mapping) or not controls or "control.pts" in controls:
        raise ValueError("controls must map names to controls, such as {'boxplot': ph}.")
    functions = [as_relevance(control, f"controls[{name!r}]") for name, control in controls.items()]
    scale = scale_of(sample)
    edges = bin_edges(sample, scale, low=sample[0], high=sample[-1])
    counts, _ = np.histogram(sample, edges)

    ax = axes(ax)
    bars = ax.stairs(counts / counts.max(), edges, fill=True, color="0.86")
    # Otherwise the axis would end at 0, and cut the control points of relevance 0 in half.
    bars.sticky_edges.y.clear()
    lines = _draw_relevance(ax, functions, sample, scale, xlab)
    left, right = ax.get_xlim()
    ax.set_xlim(min(left, edges[0]), max(right, edges[-1]))
    legend(ax, [*lines, bars], [*controls, "cases (scaled)"], **ABOVE)
    return ax


@shares_docs(PLOT_DOCS)
def resampling(before: Data, after: Data, *, xlab: str = "y", ax: Axes | None = None) -> Axes:
    """Draw the target's histogram before and after resampling.

    Parameters
    ----------
    before, after
        The target that went into `fit_resample`, and the one that came out.

    Examples
    --------
    >>> import iron_py as ip
    >>> ax = ip.plot.resampling([1, 2, 2, 3, 9], [2, 3, 8, 9, 9])
    """
    old = sorted_sample(before, "before")
    new = sorted_sample(after, "after")
    scale = scale_of(old)
    edges = bin_edges(old, scale, low=min(old[0], new[0]), high=max(old[-1], new[-1]))
    old_counts, _ = np.histogram(old, edges)
    new_counts, _ = np.histogram(new, edges)

    ax = axes(ax)
    old_bars = ax.stairs(old_counts, edges, fill=True, color="0.8")
    new_bars = ax.stairs(new_counts, edges, **line_style(0))
    scale.apply(ax, "x", xlab)
    ax.set_ylabel("Rows")
    labels = [f"before ({old_counts.sum():,} rows)", f"after ({new_counts.sum():,} rows)"]
    legend(ax, [old_bars, new_bars], labels, **ABOVE)
    return ax


def _strip_above(ax: Axes) -> Axes:
    """New, low axes above `ax` that share its x-axis."""
    cell = ax.get_subplotspec()
    if cell is None:
        # These axes were placed by hand, so there is no cell of a grid to divide.
        return ax.inset_axes((0, 1.02, 1, 0.16), sharex=ax)
    rows = cell.subgridspec(nrows=2, ncols=1, height_ratios=(1, 6), hspace=0)
    ax.set_subplotspec(rows[1])
    return ax.figure.add_subplot(rows[0], sharex=ax)


def _draw_boxplot(ax: Axes, sample: Floats, scale: Scale) -> None:
    box = adjbox_stats(sample)
    stats: dict[str, Any] = dict(zip(_BOX_PARTS, box.stats, strict=True))
    shown = visible(scale.forward(box.out))
    stats["fliers"] = box.out[shown]
    ax.bxp(
        [stats],
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        boxprops={"facecolor": "0.85"},
        medianprops={"color": "black", "linewidth": 1.5},
        flierprops={"markersize": 3.5, "markeredgecolor": "0.3", "markeredgewidth": 0.7},
    )
    ax.set_axis_off()


def _draw_relevance(
    ax: Axes, functions: list[Function], sample: Floats, scale: Scale, xlab: str
) -> list[Artist]:
    """Draw each function with any control points, set up both axes, and return the curves."""
    knots = _knots(functions, sample, scale)
    over_sample = scale.spaced(sample[0], sample[-1], _CURVE_POINTS)
    over_axis = np.union1d(over_sample, _around_knots(knots))

    lines: list[Artist] = []
    for position, ph in enumerate(functions):
        style = line_style(position)
        if isinstance(ph, PhiControl):
            lines += ax.plot(over_axis, phi(over_axis, ph), **style)
            values = ph.points[:, 0]
            relevances = ph.points[:, 1]
            ax.plot(
                values, relevances, "o", color=style["color"], markeredgecolor="white", markersize=7
            )
        else:
            # A user's function may be undefined beyond the target's range.
            lines += ax.plot(over_sample, phi(over_sample, ph), **style)

    scale.apply(ax, "x", xlab)
    ax.set_xlim(knots[0], knots[-1])
    # The y-axis shows all of 0 to 1, even if no curve gets that far.
    ax.update_datalim([(knots[0], 0), (knots[0], 1)])
    ax.autoscale(axis="y")
    ax.yaxis.set_major_locator(MaxNLocator(nbins=5, steps=[2.5, 5, 10]))
    ax.set_ylabel("Relevance φ")
    return lines


def _knots(functions: list[Function], sample: Floats, scale: Scale) -> Floats:
    """The sample's ends and all control points, in order, and outside those the axis's ends."""
    control_points = [ph.points[:, 0] for ph in functions if isinstance(ph, PhiControl)]
    inner_knots = np.concatenate([sample[[0, -1]], *control_points])
    places = scale.forward(inner_knots)
    margin = _MARGIN * np.ptp(places)
    if margin == 0:
        # The axis of a constant target needs some length too.
        margin = 1.0
    ends = np.array([places.min() - margin, places.max() + margin])
    return np.union1d(inner_knots, scale.inverse(ends))


def _around_knots(knots: Floats) -> Floats:
    """More values at which to draw a control, so that its shape shows on any axis.

    A control bends between its points, where a long tail would leave few of the equally spaced
    values. A value on each side of every point keeps a jump upright.
    """
    between = np.linspace(knots[:-1], knots[1:], _SEGMENT_POINTS)
    just_below = np.nextafter(knots, -np.inf)
    just_above = np.nextafter(knots, np.inf)
    return np.concatenate([between.ravel(), just_below, just_above])
