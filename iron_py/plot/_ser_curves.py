"""The plot of SER curves, which has to stay readable with many models and very bad ones."""

import math
from collections.abc import Mapping
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .._base.docs import shares_docs
from .._base.types import Floats
from .._reports.curves import SeraResult
from .._reports.dominance import Dominance
from .._reports.evaluation import NOTABLE_ZERO_SHARE
from ._style import COLOURS, PLOT_DOCS, axes, legend, line_style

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


class _ModelCurve(NamedTuple):
    """One model's SERA, and its SER at each cut-off."""

    name: Any
    sera: float
    errors: Floats

    @property
    def peak(self) -> float:
        """The height, without the spike that cases of no relevance make at the cut-off 0."""
        return float(self.errors[1:].max(initial=0))


class _LegendEntry(NamedTuple):
    handle: Artist
    label: str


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
    coloured, grey = _coloured_and_grey(_model_curves(curves, name))

    ax = axes(ax)
    grey_lines = [_draw_curve(ax, curves, model, _GREY) for model in grey]
    lines = []
    for position, model in enumerate(coloured):
        lines.append(_draw_curve(ax, curves, model, line_style(position)))
    if len(coloured) == 1 and np.isfinite(curves.errors).all():
        # A lone model's SERA is shown as the area that it is.
        ax.fill_between(curves.thrs, coloured[0].errors, color=COLOURS[0], alpha=0.12, linewidth=0)
    _, automatic_top = ax.get_ylim()
    top = min(automatic_top, _highest_top(coloured, grey))

    entries = []
    for line, model in zip(lines, coloured, strict=True):
        entries.append(_LegendEntry(line, _model_label(model, curves.step, top)))
    if grey:
        entries.append(_LegendEntry(grey_lines[0], _grey_label(grey, top)))
    if isinstance(result, Dominance):
        spots = _crossing_spots(result.crossings, curves.thrs, coloured)
        label = "coloured curves cross" if grey else "curves cross"
        entries += _mark_crossings(ax, spots, label)

    ax.set(xlabel="Relevance cut-off $t$", ylabel="SER$_t$", xlim=(-0.01, 1.01), ylim=(0, top))
    handles, labels = zip(*entries, strict=True)
    legend(ax, handles, labels, fontsize="small")
    return ax


def _model_curves(curves: SeraResult, lone_name: str) -> list[_ModelCurve]:
    scores = curves.sera if isinstance(curves.sera, dict) else {lone_name: curves.sera}
    models = []
    for name, errors in zip(scores, np.atleast_2d(curves.errors), strict=True):
        models.append(_ModelCurve(name, scores[name], errors))
    return models


def _coloured_and_grey(models: list[_ModelCurve]) -> tuple[list[_ModelCurve], list[_ModelCurve]]:
    """All models get a colour if there are enough colours, and otherwise only the best few do."""
    if len(models) <= len(COLOURS):
        return models, []
    ranking = np.argsort([model.sera for model in models], kind="stable")
    leaders = ranking[:_LEADERS]
    others = np.sort(ranking[_LEADERS:])
    coloured = [models[position] for position in leaders]
    grey = [models[position] for position in others]
    return coloured, grey


def _draw_curve(ax: Axes, curves: SeraResult, model: _ModelCurve, style: dict[str, Any]) -> Artist:
    # Without a step the curve is the exact one, which is flat between its cut-offs.
    drawstyle = "steps-pre" if curves.step is None else "default"
    [line] = ax.plot(curves.thrs, model.errors, drawstyle=drawstyle, **style)
    return line


def _highest_top(coloured: list[_ModelCurve], grey: list[_ModelCurve]) -> float:
    """How high the plot may reach before a spike or a towering curve flattens the others."""
    peaks = _usable_peaks(coloured + grey)
    if not peaks:
        return math.inf
    leading_peaks = _usable_peaks(coloured) or peaks
    towering = _TOWERING * median_low(leading_peaks)
    highest_leading = max(peak for peak in leading_peaks if peak <= towering)
    limit = min(towering, _GREY_ROOM * highest_leading)
    highest_shown = max(peak for peak in peaks if peak <= limit)
    return _HEADROOM * highest_shown


def _usable_peaks(models: list[_ModelCurve]) -> list[float]:
    """The peaks that could set the height of an axis, which 0 and infinity cannot."""
    return [model.peak for model in models if 0 < model.peak < math.inf]


def _model_label(model: _ModelCurve, step: float | None, top: float) -> str:
    """The model's name and SERA, and whatever of its curve the plot does not show."""
    notes = [f"SERA {model.sera:.5g}"]
    share = _share_from_relevance_zero(model, step)
    if share >= NOTABLE_ZERO_SHARE:
        notes.append(f"{share:.0%} from relevance 0")
    if model.peak > top:
        is_all_above = model.errors.min() > top
        notes.append("above the plot" if is_all_above else "partly above the plot")
    return f"{model.name} ({', '.join(notes)})"


def _share_from_relevance_zero(model: _ModelCurve, step: float | None) -> float:
    """The share of a SERA that comes from cases of no relevance.

    They count only at the cut-off 0. Their part of the area is therefore the triangle between the
    curve's first two points, and they have no part in the exact SERA.
    """
    if step is None or model.sera == 0:
        return 0
    height = float(model.errors[0]) - float(model.errors[1])
    triangle = height * step / 2
    if triangle == math.inf:
        return 1
    return triangle / model.sera


def _grey_label(grey: list[_ModelCurve], top: float) -> str:
    label = f"{len(grey)} others"
    above = sum(model.peak > top for model in grey)
    if above:
        label += f" ({above} reaching above the plot)"
    return label


def _crossing_spots(
    crossings: Mapping[tuple[Any, Any], Any], cutoffs: Floats, models: list[_ModelCurve]
) -> list[tuple[float, float]]:
    """The cut-off and the height of each crossing between two of `models`."""
    errors = {model.name: model.errors for model in models}
    spots = []
    for (first, second), crossing_cutoffs in crossings.items():
        if first not in errors or second not in errors:
            continue
        for cutoff in crossing_cutoffs:
            end = cutoffs.searchsorted(cutoff)
            segment = slice(end - 1, end + 1)
            height = _meeting_height(errors[first][segment], errors[second][segment])
            spots.append((cutoff, height))
    return spots


def _meeting_height(first: Floats, second: Floats) -> float:
    """The height at which two line segments over the same interval cross."""
    # An infinite curve gives NaN, and Matplotlib draws no mark there.
    with np.errstate(invalid="ignore"):
        gap_at_start, gap_at_end = np.abs(first - second)
        start, end = first
        return float((start * gap_at_end + end * gap_at_start) / (gap_at_start + gap_at_end))


def _mark_crossings(ax: Axes, spots: list[tuple[float, float]], label: str) -> list[_LegendEntry]:
    """Mark the spots if they are few, and return the legend's entry for them, if any."""
    if not spots:
        return []
    if len(spots) > _MAX_MARKS:
        [blank] = ax.plot([], [], linestyle="none")
        return [_LegendEntry(blank, f"{label} {len(spots):,} times (not marked)")]
    cutoffs, heights = np.transpose(spots)
    [marks] = ax.plot(cutoffs, heights, "o", color="black", markerfacecolor="none", markersize=7)
    return [_LegendEntry(marks, label)]
