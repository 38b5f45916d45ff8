"""The target's axis: linear, or compressed where a tail would squash the bulk."""

import math
from dataclasses import dataclass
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
#: The number of ticks on a compressed axis.
_TICKS = 7
#: How far a tick may move to a round number, as a share of the space between ticks.
_TICK_PLAY = 0.25


@dataclass(frozen=True)
class Scale:
    """Linear within about `width` of `centre`, and logarithmic beyond. No width means linear."""

    centre: float = 0
    width: float | None = None

    def forward(self, values: Any) -> Any:
        """The places along the axis at which `values` are drawn."""
        if not self.width:
            return values
        return np.arcsinh((values - self.centre) / self.width)

    def inverse(self, places: Any) -> Any:
        """The values that are drawn at `places`."""
        if not self.width:
            return places
        return self.centre + self.width * np.sinh(places)

    def spaced(self, low: float, high: float, points: int) -> Floats:
        """Values from exactly `low` to exactly `high` that are drawn equally far apart."""
        places = np.linspace(self.forward(low), self.forward(high), points)
        values = self.inverse(places)
        # The way there and back has rounded the ends.
        values[0] = low
        values[-1] = high
        return values

    def apply(self, ax: Axes, which: Literal["x", "y"], label: str) -> None:
        """Give one axis this scale, and a label that says if it is compressed."""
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
    """A linear scale, unless that would squash the bulk of the sample."""
    bulk = _bulk_width(sample)
    if bulk == 0:
        # Most cases share one value, so the distinct values have to give the width.
        bulk = _bulk_width(np.unique(sample))
    if bulk >= _SQUASHED_SHARE * np.ptp(sample):
        return Scale()
    return Scale(centre=float(np.median(sample)), width=_LINEAR_SHARE * bulk)


def _bulk_width(values: Floats) -> float:
    low, high = np.quantile(values, _BULK)
    return float(high - low)


class _RoundTicks(Locator):
    """Round numbers that lie about equally far apart on a compressed axis."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale

    def __call__(self) -> list[float]:
        assert self.axis is not None
        view = np.array(self.axis.get_view_interval())
        start, stop = np.sort(self.scale.forward(view))
        places, space = np.linspace(start, stop, _TICKS, retstep=True)

        # Each tick is the roundest number near its place.
        play = _TICK_PLAY * space
        lows = self.scale.inverse(np.maximum(places - play, start))
        highs = self.scale.inverse(np.minimum(places + play, stop))
        ticks = []
        for low, high in zip(lows, highs, strict=True):
            if low < high:
                ticks.append(_roundest(low, high))

        # If 0 is in view, it replaces the nearest tick.
        place_of_zero = self.scale.forward(0)
        if len(ticks) == _TICKS and start <= place_of_zero <= stop:
            nearest = np.abs(places - place_of_zero).argmin()
            ticks[nearest] = 0
        return ticks


def _roundest(low: float, high: float) -> float:
    """A number in the range that is a multiple of the largest of ..., 10, 5, 1, 0.5, ..."""
    largest_size = max(-low, high)
    power = math.ceil(math.log10(largest_size)) + 1
    while True:
        for unit in (10.0**power, 10.0**power / 2):
            multiple = math.ceil(low / unit)
            if multiple <= high / unit:
                return multiple * unit
        power -= 1
