"""The target's axis and bins: linear, or compressed where a tail would squash the bulk."""

import math
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, StrMethodFormatter

from .._base.types import Floats
from ._style import LITERAL

#: The quantiles between which the bulk lies.
_BULK = (0.1, 0.9)
#: An axis is compressed if the bulk fills less than this share of the range. Of the 35 published
#: data sets that is true only of forestFires, at 0.02; the next lowest share is 0.11.
_SQUASHED_SHARE = 0.1
#: A compressed axis is about linear within this share of the bulk's width from the median.
_LINEAR_SHARE = 0.05
_TICKS = 7
#: How far a tick may move to a round number, as a share of the space between ticks.
_TICK_PLAY = 0.25
#: How far, in steps, a rounded value may lie from a whole number of steps.
_STEP_SLACK = 0.01


@dataclass(frozen=True)
class Scale:
    """Linear within about `width` of `centre`, and logarithmic beyond. No width means linear."""

    centre: float = 0
    width: float | None = None

    def forward(self, values: Any) -> Any:
        return np.arcsinh((values - self.centre) / self.width) if self.width else values

    def inverse(self, places: Any) -> Any:
        return self.centre + self.width * np.sinh(places) if self.width else places

    def spaced(self, low: float, high: float, points: int) -> Floats:
        """Values from `low` to exactly `high` that are drawn equally far apart."""
        values = self.inverse(np.linspace(self.forward(low), self.forward(high), points))
        values[[0, -1]] = low, high
        return values

    def apply(self, ax: Axes, which: Literal["x", "y"], label: str) -> None:
        axis = ax.xaxis if which == "x" else ax.yaxis
        if self.width:
            set_scale = ax.set_xscale if which == "x" else ax.set_yscale
            set_scale("function", functions=(self.forward, self.inverse))
            axis.set_major_locator(_RoundTicks(self))
            # The usual formatter gives all ticks the same decimals, and so writes 0.5 as 0.
            axis.set_major_formatter(StrMethodFormatter("{x:.12g}"))
            label += " (compressed axis)"
        axis.set_label_text(label, **LITERAL)


def scale_of(sample: Floats) -> Scale:
    # If most cases share one value, the bulk has no width, so that of the distinct values is used.
    bulk = np.ptp(np.quantile(sample, _BULK)) or np.ptp(np.quantile(np.unique(sample), _BULK))
    if bulk >= _SQUASHED_SHARE * np.ptp(sample):
        return Scale()
    return Scale(centre=float(np.median(sample)), width=float(_LINEAR_SHARE * bulk))


def bin_edges(sample: Floats, scale: Scale, low: float, high: float) -> Floats:
    """Bins that cover `low` to `high`. If the sample comes in steps, they hold whole steps."""
    bins = int(np.clip(len(sample) ** 0.5 * 1.5, 5, 80))
    if low == high:
        return np.histogram_bin_edges([low], bins)
    edges, step = scale.spaced(low, high, bins + 1), _step_of(sample)
    if step is None:
        return edges
    # Edges lie halfway between steps. Otherwise some bins get more steps than others, or none.
    origin = sample[0] - step / 2
    steps = np.floor((edges - origin) / step)
    if scale.width:
        steps = np.unique([*steps[:-1], steps[-1] + 1])
    else:
        each = math.ceil((steps[-1] - steps[0]) / bins) or 1
        steps = np.arange(steps[0], steps[-1] + each + 1, each)
    return origin + step * steps


def _step_of(sample: Floats) -> float | None:
    """1 for whole numbers, 0.1 for a target rounded to tenths, and None for a continuous one."""
    values = np.unique(sample)
    if len(values) == 1:
        return None
    gap = float(np.diff(values).min())
    if gap > np.ptp(values) * np.finfo(np.float32).eps:  # finer steps show in no picture
        steps = (values - values[0]) / gap
        if np.abs(steps - steps.round()).max() < _STEP_SLACK:
            return gap
    return None


class _RoundTicks(Locator):
    """Round numbers that lie about equally far apart on a compressed axis."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale

    def __call__(self) -> list[float]:
        assert self.axis is not None
        start, stop = np.sort(self.scale.forward(np.array(self.axis.get_view_interval())))
        places, space = np.linspace(start, stop, _TICKS, retstep=True)
        lows = self.scale.inverse(np.maximum(places - _TICK_PLAY * space, start))
        highs = self.scale.inverse(np.minimum(places + _TICK_PLAY * space, stop))
        ticks = [_roundest(low, high) for low, high in zip(lows, highs, strict=True) if low < high]
        if len(ticks) == _TICKS and start <= (zero := self.scale.forward(0)) <= stop:
            ticks[np.abs(places - zero).argmin()] = 0
        return ticks


def _roundest(low: float, high: float) -> float:
    """A number in the range that is a multiple of the largest of ..., 10, 5, 1, 0.5, ..."""
    for power in count(math.ceil(math.log10(max(-low, high))) + 1, -1):
        for unit in (10.0**power, 10.0**power / 2):
            if math.ceil(low / unit) <= high / unit:
                return math.ceil(low / unit) * unit
    raise AssertionError("count() has no end.")
