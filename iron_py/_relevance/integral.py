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
    low, high = ascending[0], ascending[-1]
    if low == high:
        return np.zeros(len(ascending))
    if isinstance(ph, PhiControl):
        joints = np.array([(piece.start, piece.stop) for piece in clipped_pieces(ph)])
    else:
        joints = np.linspace(low, high, _STEPS + 1)
    cuts = np.unique(np.r_[low, high, ascending[exact_at], joints.ravel().clip(low, high)])
    widths = np.diff(cuts)
    samples = cuts[:-1, None] + widths[:, None] * _GAUSS_POINTS
    relevance = phi(samples.ravel(), ph).clip(0, 1).reshape(samples.shape)
    at_cuts = np.r_[0, (widths * relevance.mean(axis=1)).cumsum()]
    return np.interp(ascending, cuts, at_cuts)
