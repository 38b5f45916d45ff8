"""The bins of the target's histogram."""

import math

import numpy as np

from .._base.types import Floats
from ._scale import Scale

#: A histogram has this many bins times the square root of its number of cases, within the limits.
_BINS_PER_ROOT = 1.5
_MIN_BINS = 5
_MAX_BINS = 80
#: Steps that are finer than this share of the range show in no picture.
_FINEST_STEP = np.finfo(np.float32).eps
#: How far, in steps, a rounded value may lie from a whole number of steps.
_STEP_SLACK = 0.01


def bin_edges(sample: Floats, scale: Scale, *, low: float, high: float) -> Floats:
    """Bins that cover `low` to `high`. If the sample comes in steps, they hold whole steps."""
    bins = int(np.clip(_BINS_PER_ROOT * len(sample) ** 0.5, _MIN_BINS, _MAX_BINS))
    if low == high:
        return np.histogram_bin_edges([low], bins)
    edges = scale.spaced(low, high, bins + 1)
    step = _step_of(sample)
    if step is None:
        return edges

    # Edges must lie halfway between steps. Otherwise some bins get more steps than others, or none.
    origin = sample[0] - step / 2
    edges_in_steps = np.floor((edges - origin) / step)
    first = edges_in_steps[0]
    last = edges_in_steps[-1]
    if scale.width:
        # Bins on a compressed axis differ in width anyway. Only the last edge is rounded up.
        edges_in_steps = np.unique([*edges_in_steps[:-1], last + 1])
    else:
        steps_per_bin = max(1, math.ceil((last - first) / bins))
        edges_in_steps = np.arange(first, last + steps_per_bin + 1, steps_per_bin)
    return origin + step * edges_in_steps


def _step_of(sample: Floats) -> float | None:
    """1 for whole numbers, 0.1 for a target rounded to tenths, and None for a continuous one."""
    values = np.unique(sample)
    if len(values) == 1:
        return None
    smallest_gap = float(np.diff(values).min())
    if smallest_gap <= _FINEST_STEP * np.ptp(values):
        return None
    steps = (values - values[0]) / smallest_gap
    largest_miss = np.abs(steps - steps.round()).max()
    return smallest_gap if largest_miss < _STEP_SLACK else None
