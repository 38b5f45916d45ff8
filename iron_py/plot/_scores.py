"""Plots of how good predictions are: SER curves, predictions against the truth, utility, alarms."""

import math
from statistics import median_low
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
from .._reports.curves import SeraResult
from .._reports.dominance import Dominance
from .._reports.evaluation import NOTABLE_ZERO_SHARE
from .._reports.utility import loss_control, utility
from ._scale import scale_of
from ._style import COLOURS, LITERAL, MANY_POINTS, PLOT_DOCS, axes, legend, line_style, visible

#: Points along each side of the utility surface.
_GRID = 300
#: How many models keep a colour when there are more models than colours.
_LEADERS = 5
_GREY: dict[str, Any] = {"color": "0.75", "linewidth": 0.6, "zorder": 1}
#: A curve this many times as high as the typical one would flatten it.
_TOWERING = 10
#: Grey curves may raise the top to this many times the height of the coloured ones.
_GREY_ROOM = 3
#: The top of the plot is at most this many times the highest curve that fits in it.
_HEADROOM = 1.3
#: More marks of crossings than this would hide the curves.
_MAX_MARKS = 12
#: The plot of alarms ends at this many for each rare case.
_ALARMS_SHOWN = 5


@shares_docs(PLOT_DOCS)
def ser_curves(
    result: SeraResult | Dominance, *, name: str = "Model", ax: Axes | None = None
) -> Axes:
    """Draw each model's SER curve, with its SERA in the legend.

    Of more than seven models, the five of lowest SERA are in colour and the rest are grey. A
    curve far above the others runs off the top, as does a tall spike at the cut-off 0;
    `ax.autoscale()` shows them. The legend names such curves, and says where cases of no
    relevance make a fifth or more of a SERA.

    Parameters
    ----------
    result
        From `dominance`, whose crossings are marked if few, or from `sera(..., return_err=True)`.
    name
        The name of a lone, unnamed model.

    Examples
    --------
    >>> import iron_py as ip
    >>> found = ip.dominance([1, 9], {"a": [1, 8], "b": [3, 9]}, phi_trues=[0.25, 1])
    >>> ax = ip.plot.ser_curves(found)
    """
    curves = result.curves if isinstance(result, Dominance) else result
    if not isinstance(curves, SeraResult):
        raise ValueError(
            "result must come from dominance(...) or sera(..., return_err=True), not be a "
            f"{type(result).__name__}."
        )
    scores = curves.sera if isinstance(curves.sera, dict) else {name: curves.sera}
    errors = dict(zip(scores, np.atleast_2d(curves.errors), strict=True))
    named = list(scores)
    if len(named) > len(COLOURS):
        named = [named[k] for k in np.argsort(list(scores.values()), kind="stable")[:_LEADERS]]
    others = [model for model in scores if model not in named]
    ax, drawstyle = axes(ax), "steps-pre" if curves.step is None else "default"
    grey = [ax.plot(curves.thrs, errors[m], drawstyle=drawstyle, **_GREY)[0] for m in others]
    handles: list[Artist] = [
        ax.plot(curves.thrs, errors[model], drawstyle=drawstyle, **line_style(i))[0]
        for i, model in enumerate(named)
    ]
    if len(errors) == 1 and np.isfinite(curves.errors).all():
        ax.fill_between(curves.thrs, curves.errors.ravel(), color=COLOURS[0], alpha=0.12, lw=0)
    top = _top(errors, named, automatic=ax.get_ylim()[1])
    labels = [_label(model, scores[model], errors[model], curves.step, top) for model in named]
    if others:
        above = sum(_peak(errors[model]) > top for model in others)
        note = f" ({above} reaching above the plot)" if above else ""
        handles.append(grey[0])
        labels.append(f"{len(others)} others{note}")
    if isinstance(result, Dominance):
        spots = [
            (t, _meeting(errors[a][k - 1 : k + 1], errors[b][k - 1 : k + 1]))
            for (a, b), at in result.crossings.items()
            if a in named and b in named
            for t, k in zip(at, curves.thrs.searchsorted(at), strict=True)
        ]
        label = "coloured curves cross" if others else "curves cross"
        if len(spots) > _MAX_MARKS:
            handles += ax.plot([], [], linestyle="none")
            labels.append(f"{label} {len(spots):,} times (not marked)")
        elif spots:
            handles += ax.plot(*np.transpose(spots), "o", color="black", mfc="none", markersize=7)
            labels.append(label)
    ax.set(xlabel="Relevance cut-off $t$", ylabel="SER$_t$", xlim=(-0.01, 1.01), ylim=(0, top))
    legend(ax, handles, labels, fontsize="small")
    return ax


def _peak(curve: Floats) -> float:
    """A curve's height, but for the spike that cases of no relevance make at the cut-off 0."""
    return float(curve[1:].max(initial=0))


def _top(errors: dict[Any, Floats], named: list[Any], automatic: float) -> float:
    """The top of the plot, which no spike or towering curve may raise."""
    peaks = {model: _peak(curve) for model, curve in errors.items() if 0 < _peak(curve) < math.inf}
    if not peaks:
        return automatic
    leading = [peaks[model] for model in named if model in peaks] or list(peaks.values())
    limit = _TOWERING * median_low(leading)
    limit = min(limit, _GREY_ROOM * max(peak for peak in leading if peak <= limit))
    return min(automatic, _HEADROOM * max(peak for peak in peaks.values() if peak <= limit))


def _label(model: Any, score: float, curve: Floats, step: float | None, top: float) -> str:
    notes = [f"SERA {score:.5g}"]
    if step is not None and score > 0:
        # Cases of no relevance count only at the cut-off 0. Their part of the area is therefore
        # the triangle between the curve's first two points.
        at_zero = (float(curve[0]) - float(curve[1])) * step / 2
        share = 1 if at_zero == math.inf else at_zero / score
        if share >= NOTABLE_ZERO_SHARE:
            notes.append(f"{share:.0%} from relevance 0")
    if _peak(curve) > top:
        notes.append("above the plot" if curve.min() > top else "partly above the plot")
    return f"{model} ({', '.join(notes)})"


def _meeting(a: Floats, b: Floats) -> float:
    """The height at which two line segments over the same interval cross."""
    with np.errstate(invalid="ignore"):  # an infinite curve leaves no spot to mark
        before, after = np.abs(a - b)
        return float((a[0] * after + a[1] * before) / (before + after))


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
    p = same_length(finite_vector(preds, "preds"), "preds", len(y))
    refuse_no_cases(len(y))
    scale = scale_of(np.sort(y))  # Sorting first is faster than finding quantiles in unsorted data.
    shown = visible(scale.forward(y), scale.forward(p))
    weight = phi(as_column(trues, "trues")[shown], as_relevance(ph, "ph"))
    order = weight.argsort()  # the relevant cases go on top
    ax, many = axes(ax), len(shown) > MANY_POINTS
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
    # Matplotlib refuses a slope on a compressed axis, so there the diagonal gets a second point.
    # A linear axis gets a slope, because a constant target has no second point to give.
    direction: dict[str, Any] = {"xy2": (y.max(), y.max())} if scale.width else {"slope": 1}
    ax.axline((y.min(), y.min()), color="0.4", linewidth=0.8, **direction)
    scale.apply(ax, "x", "True value")
    scale.apply(ax, "y", "Prediction")
    ax.set_title(name, **LITERAL)
    ax.figure.colorbar(dots, ax=ax, label="Relevance")
    return ax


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
    # Half of the grid follows the cases, so that a long tail does not blur the bumps.
    spread, scale = np.linspace(0, 1, _GRID // 2), scale_of(sample)
    grid = np.union1d(np.quantile(sample, spread), scale.spaced(sample[0], sample[-1], _GRID // 2))
    trues, preds = (part.ravel() for part in np.meshgrid(grid, grid))
    if as_uba and tolerance is None:
        # `utility` would derive the tolerance from the grid, but it must come from the real cases.
        tolerance = loss_control(sample)
    values = utility(trues, preds, ph, p=p, as_uba=as_uba, tolerance=tolerance)
    ax = axes(ax, size=(5.6, 4.4))
    levels = np.linspace(-1.05, 1.05, 22)
    filled = ax.contourf(grid, grid, values.reshape(len(grid), -1), levels, cmap="RdBu")
    scale.apply(ax, "x", "True value")
    scale.apply(ax, "y", "Prediction")
    ax.figure.colorbar(filled, ax=ax, label="Utility", ticks=np.linspace(-1, 1, 5))
    return ax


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
    sides = list(dict.fromkeys(table["side"]))
    side = choice(sides[0] if side is None and len(sides) == 1 else side, "side", sides)
    rows = [k for k, own in enumerate(table["side"]) if own == side]
    ax, rare, handles, labels = axes(ax), table["rare"][rows[0]], [], []
    for place, k in enumerate(rows):
        raised, hits = result.curves[table["model"][k], side]
        handles += ax.plot(raised, hits, **line_style(place))
        labels.append(
            f"{table['model'][k]} (average precision {table['average_precision'][k]:.2f})"
        )
    handles += ax.plot([0, raised[-1]], [0, rare], color="0.6", linestyle=":")
    handles.append(ax.axvline(rare, color="0.6", linewidth=0.8))
    ax.set(xlabel="Alarms raised", ylabel=f"Hits among {rare:,g} {side} cases")
    ax.set(xlim=(0, min(raised[-1], _ALARMS_SHOWN * rare)), ylim=(0, 1.03 * rare))
    legend(ax, handles, [*labels, "chance", "as many alarms as rare cases"], fontsize="small")
    return ax
