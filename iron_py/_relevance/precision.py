"""Keeping a value on its control point when one of the two has been rounded.

In float32, 0.1 is 0.100000001. Widened to float64, it would lie above the control point 0.1, and
where relevance jumps there, an ordinary case would count as the rarest.
"""

import numpy as np

from .._base.arrays import columns_at, is_narrow, like, namespace, rounded_as, widened
from .._base.types import Array
from .control import PhiControl, curve_of


def on_points(y: Array, control: PhiControl) -> Array:
    """A vector in the widest floats of its device, with each value that equals a control point
    in its own precision, or lies within the control's `rounding` of it, moved onto that point.
    """
    wide = widened(y)
    if not (is_narrow(y) or control.rounding):
        return wide
    points = curve_of(control).pieces[0, 1:]
    if isinstance(y, np.ndarray) and not control.rounding:
        # Comparing is several times as quick as what follows, and usually finds nothing to move.
        rounded = rounded_as(points, y)
        if not any((y == x).any() for x in rounded[rounded != points].tolist()):
            return wide
    xp, x = namespace(wide), like(points, wide)
    (nearest,) = columns_at(wide, x[None, :], edges=x[:-1] / 2 + x[1:] / 2)
    return xp.where(abs(rounded_as(nearest, y) - wide) <= control.rounding, nearest, wide)
