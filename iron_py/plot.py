"""Plots of relevance, SER curves and predictions.

Each function draws on `ax`, or on a new pyplot figure, and returns the axes. Save with
`ax.figure.savefig(...)`, or call `matplotlib.pyplot.show()`. Names are drawn as they are written,
never as mathematics.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ._base.input import finite_vector, same_length, sorted_sample, warn_if_reordered
from ._base.types import Data, Floats
from ._base.warning import warn
from ._metrics.cases import refuse_no_cases
from ._metrics.dominance import Dominance
from ._metrics.totals import SeraResult
from ._metrics.utility import default_tolerance, utility
from ._relevance.control import Control, PhiControl, as_control
from ._relevance.fit import phi_control
from ._relevance.phi import phi
from ._robust.boxplot import adjbox_stats

__all__ = ["phi_plot", "predictions", "relevance", "resampling", "ser_curves", "utility_surface"]

#: Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: Points along each side of the utility surface.
_GRID = 300
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}


def phi_plot(
    ds: Data,
    phi_parms: Control | None = None,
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
        The relevance function. By default it is `phi_control(ds, **fit_options)`.
    limits
        Target values to mark with dashed lines.
    xlab
        The target's name.
    """
    sample = sorted_sample(ds, "ds")
    marks = [] if limits is None else finite_vector(limits, "limits").tolist()
    if phi_parms is None:
        phi_parms = phi_control(sample, **fit_options)
    elif fit_options:
        warn(f"phi_parms is drawn as it is, so {', '.join(fit_options)} has no effect. Drop one.")
    control, box = as_control(phi_parms, "phi_parms"), adjbox_stats(sample)

    ax = axes(ax)
    if (place := ax.get_subplotspec()) is None:
        top = ax.inset_axes((0, 1.02, 1, 0.16), sharex=ax)
    else:
        rows = place.subgridspec(2, 1, height_ratios=(1, 6), hspace=0)
        ax.set_subplotspec(rows[1])
        top = ax.figure.add_subplot(rows[0], sharex=ax)
    stats: dict[str, Any] = dict(
        zip(("whislo", "q1", "med", "q3", "whishi"), box.stats, strict=True)
    )
    top.bxp(
        [stats | {"fliers": box.out[_visible(box.out)]}],
        orientation="horizontal",
        widths=0.6,
        patch_artist=True,
        boxprops={"facecolor": "0.85"},
        medianprops={"color": "black", "linewidth": 1.5},
        flierprops={"markersize": 3.5, "markeredgecolor": "0.3", "markeredgewidth": 0.7},
    )
    top.set_axis_off()
    _draw_relevance(ax, [control], sample, xlab)
    for mark in marks:
        ax.axvline(mark, color="0.45", linestyle="--", linewidth=1)
    return ax


def relevance(
    y: Data, controls: Mapping[Any, Control], *, xlab: str = "y", ax: Axes | None = None
) -> Axes:
    """Draw named relevance functions over the target's histogram, whose peak is scaled to 1."""
    sample = sorted_sample(y, "y")
    if not isinstance(controls, Mapping) or not controls or "control.pts" in controls:
        raise ValueError("controls must map names to controls, such as {'boxplot': ph}.")
    checked = [as_control(control, f"controls[{name!r}]") for name, control in controls.items()]
    ax = axes(ax)
    counts, edges = np.histogram(sample, bins=_bins(sample))
    bars = ax.stairs(counts / counts.max(), edges, fill=True, color="0.86")
    bars.sticky_edges.y.clear()  # leave room under the points of relevance 0
    lines = _draw_relevance(ax, checked, sample, xlab)
    legend(ax, [*lines, bars], [*controls, "cases (scaled)"], **ABOVE)
    return ax


def ser_curves(
    result: SeraResult | Dominance, *, name: str = "Model", ax: Axes | None = None
) -> Axes:
    """Draw each model's SER curve, with its SERA in the legend.

    A tall spike at the cut-off 0 runs off the top; `ax.autoscale()` shows it.

    Parameters
    ----------
    result
        From `dominance`, whose crossings are then marked, or from `sera(..., return_err=True)`.
    name
        The name of a lone, unnamed model.
    """
    curves = result.curves if isinstance(result, Dominance) else result
    if not isinstance(curves, SeraResult):
        raise ValueError(
            "result must come from dominance(...) or sera(..., return_err=True), not be a "
            f"{type(result).__name__}."
        )
    scores = curves.sera if isinstance(curves.sera, dict) else {name: curves.sera}
    errors = dict(zip(scores, np.atleast_2d(curves.errors), strict=True))
    ax, drawstyle = axes(ax), "steps-pre" if curves.step is None else "default"
    handles: list[Artist] = [
        ax.plot(curves.thrs, curve, drawstyle=drawstyle, **_style(i))[0]
        for i, curve in enumerate(errors.values())
    ]
    labels = [f"{model} (SERA {score:.5g})" for model, score in scores.items()]
    if len(errors) == 1 and np.isfinite(curves.errors).all():
        ax.fill_between(curves.thrs, curves.errors.ravel(), color=COLOURS[0], alpha=0.12, lw=0)
    if isinstance(result, Dominance) and result.crossings:
        spots = [
            (t, _meeting(errors[a][k - 1 : k + 1], errors[b][k - 1 : k + 1]))
            for (a, b), at in result.crossings.items()
            for t, k in zip(at, curves.thrs.searchsorted(at), strict=True)
        ]
        handles += ax.plot(*np.transpose(spots), "o", color="black", mfc="none", markersize=7)
        labels.append("curves cross")
    # Cases of no relevance count at 0 alone. That spike may run off the top, not flatten the rest.
    rest = curves.errors[..., 1:]
    peak = rest[np.isfinite(rest)].max(initial=0)
    top = min(ax.get_ylim()[1], 1.3 * peak) if peak else None
    ax.set(xlabel="Relevance cut-off $t$", ylabel="SER$_t$", xlim=(-0.01, 1.01), ylim=(0, top))
    legend(ax, handles, labels)
    return ax


def predictions(
    trues: Data, preds: Data, ph: Control, *, name: str = "", ax: Axes | None = None
) -> Axes:
    """Draw one model's predictions against the truth, coloured by relevance, with `name` above.

    Of many points that would cover the same spot, one is drawn.
    """
    warn_if_reordered(trues=trues, preds=preds)
    y = finite_vector(trues, "trues")
    p = same_length(finite_vector(preds, "preds"), "preds", len(y))
    refuse_no_cases(len(y))
    control, shown = as_control(ph, "ph"), _visible(y, p)
    weight = phi(y[shown], control)
    order = weight.argsort()  # the relevant cases go on top
    ax, many = axes(ax), len(shown) > 5000
    dots = ax.scatter(
        y[shown][order],
        p[shown][order],
        c=weight[order],
        s=5 if many else 18,
        cmap="viridis_r",
        vmin=0,
        vmax=1,
        linewidths=0,
        rasterized=many,
    )
    ax.axline((y[0], y[0]), slope=1, color="0.4", linewidth=0.8)
    ax.set(xlabel="True value", ylabel="Prediction")
    ax.set_title(name, **LITERAL)
    ax.figure.colorbar(dots, ax=ax, label="Relevance")
    return ax


def utility_surface(
    y: Data, ph: Control, *, p: float = 0.5, as_uba: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw the utility of every prediction of every true value, over the range of `y`.

    Parameters
    ----------
    y
        The target; NaN is dropped.
    ph, p, as_uba
        As for `utility`.
    ax
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> y = [1, 2, 3, 4, 5, 7, 30]
    >>> ax = utility_surface(y, phi_control(y))
    """
    sample = sorted_sample(y, "y")
    if sample[0] == sample[-1]:
        raise ValueError("y is constant, so there is no range to draw. Pass the whole target.")
    # Half of the grid follows the cases, so that a long tail does not blur the bumps.
    spread = np.linspace(0, 1, _GRID // 2)
    grid = np.union1d(np.quantile(sample, spread), sample[0] + np.ptp(sample) * spread)
    trues, preds = (part.ravel() for part in np.meshgrid(grid, grid))
    values = utility(trues, preds, ph, p=p, as_uba=as_uba, tolerance=default_tolerance(sample))
    ax = axes(ax, size=(5.6, 4.4))
    levels = np.linspace(-1.05, 1.05, 22)
    filled = ax.contourf(grid, grid, values.reshape(len(grid), -1), levels, cmap="RdBu")
    ax.set(xlabel="True value", ylabel="Prediction")
    ax.figure.colorbar(filled, ax=ax, label="Utility", ticks=np.linspace(-1, 1, 5))
    return ax


def resampling(before: Data, after: Data, *, xlab: str = "y", ax: Axes | None = None) -> Axes:
    """Draw the target's histogram before and after resampling.

    Parameters
    ----------
    before, after
        The target that went into `fit_resample`, and the one that came out.
    xlab
        The target's name.
    ax
        Where to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = resampling([1, 2, 2, 3, 9], [2, 3, 8, 9, 9])
    """
    samples = sorted_sample(before, "before"), sorted_sample(after, "after")
    edges = np.histogram_bin_edges(np.concatenate(samples), _bins(samples[0]))
    old, new = (np.histogram(sample, edges)[0] for sample in samples)
    ax = axes(ax)
    bars = [ax.stairs(old, edges, fill=True, color="0.8"), ax.stairs(new, edges, **_style(0))]
    ax.set_xlabel(xlab, **LITERAL)
    ax.set_ylabel("Rows")
    legend(ax, bars, [f"before ({old.sum():,} rows)", f"after ({new.sum():,} rows)"], **ABOVE)
    return ax


def _bins(sample: Floats) -> int:
    return int(np.clip(len(sample) ** 0.5 * 1.5, 5, 80))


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


def _meeting(a: Floats, b: Floats) -> float:
    """The height at which two line segments over the same interval cross."""
    with np.errstate(invalid="ignore"):  # an infinite curve leaves no spot to mark
        before, after = np.abs(a - b)
        return float((a[0] * after + a[1] * before) / (before + after))


def _style(index: int) -> dict[str, Any]:
    turn, colour = divmod(index, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": ("-", "--", ":", "-.")[turn % 4], "lw": 1.7}


def _draw_relevance(ax: Axes, controls: list[PhiControl], y: Floats, xlab: str) -> list[Artist]:
    knots = np.concatenate([y[[0, -1]], *(control.points[:, 0] for control in controls)])
    margin = 0.03 * np.ptp(knots) or 1.0
    knots = np.union1d(knots, [knots.min() - margin, knots.max() + margin])
    # Sampled between the points, so that a long tail does not thin out the part that bends.
    grid = np.linspace(knots[:-1], knots[1:], 80).ravel()
    grid = np.union1d(grid, [np.nextafter(knots, -np.inf), np.nextafter(knots, np.inf)])
    lines: list[Artist] = []
    for i, control in enumerate(controls):
        lines += ax.plot(grid, phi(grid, control), **_style(i))
        ax.plot(*control.points.T[:2], "o", color=_style(i)["color"], mec="white", markersize=7)
    ax.set_xlim(knots[0], knots[-1])
    ax.update_datalim([(knots[0], 0), (knots[0], 1)])
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[2.5, 5, 10]))
    ax.set_xlabel(xlab, **LITERAL)
    ax.set_ylabel("Relevance φ")
    return lines


def _visible(*coordinates: Floats, cells: int = 400) -> Any:
    """Indices of points to draw: all of a few, or one for each occupied cell of a fine grid."""
    if len(coordinates[0]) <= 5000:
        return np.arange(len(coordinates[0]))
    cell = np.zeros(len(coordinates[0]), dtype=int)
    for values in coordinates:
        cell = cell * (cells + 1) + (
            (values - values.min()) * (cells / (np.ptp(values) or 1))
        ).astype(int)
    owner = np.full((cells + 1) ** len(coordinates), -1)
    owner[cell] = np.arange(len(cell))
    return owner[owner >= 0]


def __dir__() -> list[str]:
    return __all__
