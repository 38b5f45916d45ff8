"""The integral of relevance along the target."""

import numpy as np
from numpy.typing import NDArray

from .._base.types import Floats
from .control import Function, PhiControl
from .phi import phi
from .pieces import clipped_pieces

#: A user's function has no known joints, so its range is also cut into this many equal steps.
_STEPS = 4096
#: The two-point Gauss rule, which is exact for a cubic, samples a step at these shares of it.
_GAUSS_POINTS = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)


def running_integral(ph: Function, ascending: Floats, exact_at: NDArray[np.intp]) -> Floats:
    """The integral of relevance, clipped to [0, 1], from the first value up to each.

    For a control, it is exact at the positions `exact_at`. Between those it is interpolated.
    """
    low = ascending[0]
    high = ascending[-1]
    if low == high:
        return np.zeros(len(ascending))

    # The range is cut into steps, on each of which a control's relevance is a single cubic.
    joints = _joints(ph, low, high)
    cuts = np.unique(np.concatenate([[low, high], ascending[exact_at], joints]))
    starts = cuts[:-1]
    widths = np.diff(cuts)

    samples = starts[:, None] + widths[:, None] * _GAUSS_POINTS
    relevance = phi(samples.ravel(), ph).clip(0, 1)
    mean_relevance = relevance.reshape(samples.shape).mean(axis=1)
    up_to_cuts = np.append(0, np.cumsum(widths * mean_relevance))
    return np.interp(ascending, cuts, up_to_cuts)


def _joints(ph: Function, low: float, high: float) -> Floats:
    """The values from `low` to `high` at which relevance may change its formula."""
    if not isinstance(ph, PhiControl):
        return np.linspace(float(low), float(high), _STEPS + 1)
    ends = [(piece.start, piece.stop) for piece in clipped_pieces(ph)]
    return np.array(ends).ravel().clip(low, high)
