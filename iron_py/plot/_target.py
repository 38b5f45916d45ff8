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
from ._scale import Scale, bin_edges, scale_of
from ._style import ABOVE, PLOT_DOCS, axes, legend, line_style, visible

#: Points of a relevance curve between two control points, and over the whole target.
_SEGMENT_POINTS, _CURVE_POINTS = 80, 600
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
    ph, box, scale = as_relevance(phi_parms, "phi_parms"), adjbox_stats(sample), scale_of(sample)

    ax = axes(ax)
    if (place := ax.get_subplotspec()) is None:
        top = ax.inset_axes((0, 1.02, 1, 0.16), sharex=ax)
    else:
        rows = place.subgridspec(2, 1, height_ratios=(1, 6), hspace=0)
        ax.set_subplotspec(rows[1])
        top = ax.figure.add_subplot(rows[0], sharex=ax)
    stats: dict[str, Any] = dict(zip(_BOX_PARTS, box.stats, strict=True))
    top.bxp(
        [stats | {"fliers": box.out[visible(scale.forward(box.out))]}],
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        boxprops={"facecolor": "0.85"},
        medianprops={"color": "black", "linewidth": 1.5},
        flierprops={"markersize": 3.5, "markeredgecolor": "0.3", "markeredgewidth": 0.7},
    )
    top.set_axis_off()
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
    if not isinstance(controls, Mapping) or not controls or "control.pts" in controls:
        raise ValueError("controls must map names to controls, such as {'boxplot': ph}.")
    checked = [as_relevance(control, f"controls[{name!r}]") for name, control in controls.items()]
    ax, scale = axes(ax), scale_of(sample)
    edges = bin_edges(sample, scale, low=sample[0], high=sample[-1])
    counts = np.histogram(sample, edges)[0]
    bars = ax.stairs(counts / counts.max(), edges, fill=True, color="0.86")
    bars.sticky_edges.y.clear()  # leave room under the points of relevance 0
    lines = _draw_relevance(ax, checked, sample, scale, xlab)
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
    samples = sorted_sample(before, "before"), sorted_sample(after, "after")
    scale, both = scale_of(samples[0]), np.concatenate(samples)
    edges = bin_edges(samples[0], scale, low=both.min(), high=both.max())
    old, new = (np.histogram(sample, edges)[0] for sample in samples)
    ax = axes(ax)
    bars = [ax.stairs(old, edges, fill=True, color="0.8"), ax.stairs(new, edges, **line_style(0))]
    scale.apply(ax, "x", xlab)
    ax.set_ylabel("Rows")
    legend(ax, bars, [f"before ({old.sum():,} rows)", f"after ({new.sum():,} rows)"], **ABOVE)
    return ax


def _draw_relevance(
    ax: Axes, functions: list[Function], y: Floats, scale: Scale, xlab: str
) -> list[Artist]:
    points = [ph.points[:, 0] for ph in functions if isinstance(ph, PhiControl)]
    knots = np.concatenate([y[[0, -1]], *points])
    places = scale.forward(knots)
    margin = _MARGIN * np.ptp(places) or 1.0
    ends = np.array([places.min() - margin, places.max() + margin])
    knots = np.union1d(knots, scale.inverse(ends))
    # A user's function is drawn only over the target's range, because it may be undefined beyond.
    inside = scale.spaced(y[0], y[-1], _CURVE_POINTS)
    # A control is also sampled between each pair of its points, where it bends, or a long tail
    # would take most of the samples. A sample on each side of a point keeps any jump upright.
    grid = np.union1d(inside, np.linspace(knots[:-1], knots[1:], _SEGMENT_POINTS))
    grid = np.union1d(grid, [np.nextafter(knots, -np.inf), np.nextafter(knots, np.inf)])
    lines: list[Artist] = []
    for i, ph in enumerate(functions):
        x, style = grid if isinstance(ph, PhiControl) else inside, line_style(i)
        lines += ax.plot(x, phi(x, ph), **style)
        if isinstance(ph, PhiControl):
            ax.plot(*ph.points.T[:2], "o", color=style["color"], mec="white", markersize=7)
    scale.apply(ax, "x", xlab)
    ax.set_xlim(knots[0], knots[-1])
    ax.update_datalim([(knots[0], 0), (knots[0], 1)])
    ax.autoscale(axis="y")
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[2.5, 5, 10]))
    ax.set_ylabel("Relevance φ")
    return lines
