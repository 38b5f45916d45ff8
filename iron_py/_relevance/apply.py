"""Applying a curve to values of any shape, precision and array library."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from .._base.arrays import (
    columns_at,
    is_narrow,
    is_tensor,
    like,
    namespace,
    narrowed,
    rounded_as,
    widened,
)
from .._base.blocks import join_blocks
from .._base.input import as_numbers, columns_of, finite_vector
from .._base.types import Array, Floats, Numbers
from .hermite import Curve, relevance

#: About the nanoseconds that the relevance of a value takes.
PHI_COST = 4
#: The widths of segment whose cubics keep their precision in float32.
_FLOAT32_WIDTHS = (1e-11, 1e11)
#: A segment narrower than this share of its position holds only about a hundred float32 values.
_FLOAT32_SHARE = 1e-5


def snapped(y: Array, curve: Curve, wide: Array) -> Array:
    """`wide`, which is the vector `y` widened, with values back on the points that they equal.

    In float32, 0.1 is 0.100000001. Widened, it would lie above the control point 0.1, and where
    relevance jumps there, an ordinary case would count as the rarest.
    """
    if not (curve.rounding or is_narrow(y)):
        return wide
    points = curve.pieces[0, 1:]
    if isinstance(y, np.ndarray) and not curve.rounding:
        # Comparing is several times as quick as what follows, and usually finds nothing to move.
        rounded = rounded_as(points, y)
        if not any(np.count_nonzero(y == x) for x in rounded[rounded != points].tolist()):
            return wide
    xp, x = namespace(wide), like(points, wide)
    (nearest,) = columns_at(wide, x[None, :], edges=x[:-1] / 2 + x[1:] / 2)
    return xp.where(abs(rounded_as(nearest, y) - wide) <= curve.rounding, nearest, wide)


def vector_relevance(y: Array, curve: Curve) -> Array:
    """Relevance in the widest floats of `y`'s device. No value is checked, so NaN gives NaN."""
    wide = widened(y)
    if wide.dtype != namespace(wide).float64:
        _refuse_beyond_float32(curve)
    return relevance(snapped(y, curve, wide), curve)


def _refuse_beyond_float32(curve: Curve) -> None:
    for (start, before), (stop, after) in pairwise(curve.pieces[:2, 1:].T.tolist()):
        width, least = stop - start, max(_FLOAT32_WIDTHS[0], _FLOAT32_SHARE * abs(start))
        if width and before != after and not least <= width <= _FLOAT32_WIDTHS[1]:
            raise ValueError(
                f"The control points {start!r} and {stop!r} are out of float32's range, and this "
                "device or library has no float64. Standardise the target, or enable float64."
            )


def for_each_value(function: Callable[[Array], Array], y: Array, name: str) -> Array:
    """A function of vectors, applied to `y` in its own shape and library.

    Values in NumPy go through it in blocks, and are checked. A frame of one column is a vector.
    """
    if is_tensor(y):
        xp = namespace(y)
        return narrowed(xp.reshape(function(xp.reshape(y, (-1,))), y.shape), y)
    values = as_numbers(y, name)
    flat = values.reshape(-1)

    def checked(block: slice) -> Floats:
        found = function(flat[block])
        if not math.isfinite(np.add.reduce(found)):
            finite_vector(flat, name)
            raise ValueError(f"{name} lies too far from the control points. Rescale both.")
        return found

    return in_shape(join_blocks(len(flat), checked, PHI_COST), values, y)


def in_shape(result: Floats, values: Numbers, y: object) -> Floats:
    is_vector = values.ndim < 2 or (values.shape[1:] == (1,) and columns_of(y, "y"))
    return result if is_vector else result.reshape(values.shape)
