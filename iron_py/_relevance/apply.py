"""Applying a curve to values of any shape, precision and array library."""

import math
from collections.abc import Callable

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
#: A segment's cubic keeps its precision in float32 only between these widths.
_FLOAT32_LEAST_WIDTH = 1e-11
_FLOAT32_MOST_WIDTH = 1e11
#: A segment narrower than this share of its position holds only about a hundred float32 values.
_FLOAT32_SHARE = 1e-5


def for_each_value(function: Callable[[Array], Array], y: Array, name: str) -> Array:
    """Apply a function of vectors to `y`, and return the result in the shape and library of `y`.

    Unless `y` is a tensor, it is taken in blocks, and missing and infinite values are refused.
    """
    if is_tensor(y):
        xp = namespace(y)
        result = function(xp.reshape(y, (-1,)))
        return narrowed(xp.reshape(result, y.shape), y)

    values = as_numbers(y, name)
    flat = values.reshape(-1)

    def checked_result(block: slice) -> Floats:
        result = function(flat[block])
        # A bad value spoils the sum, so the input is searched only when the sum shows one.
        if not math.isfinite(result.sum()):
            finite_vector(flat, name)
            raise ValueError(f"{name} lies too far from the control points. Rescale both.")
        return result

    result = join_blocks(len(flat), checked_result, cost=PHI_COST)
    return in_shape(result, values, y)


def in_shape(result: Floats, values: Numbers, y: object) -> Floats:
    """A flat result in the shape of `values`, which were read from the user's `y`.

    A scalar, and a data frame of one column, give a vector.
    """
    if values.ndim < 2:
        return result
    if values.shape[1:] == (1,) and columns_of(y, "y"):
        return result
    return result.reshape(values.shape)


def vector_relevance(y: Array, curve: Curve) -> Array:
    """Relevance in the widest floats of `y`'s device. No value is checked, so NaN gives NaN."""
    wide = widened(y)
    if wide.dtype != namespace(wide).float64:
        _refuse_beyond_float32(curve)
    return relevance(snapped(y, curve, wide), curve)


def snapped(y: Array, curve: Curve, wide: Array) -> Array:
    """Move values that are only rounded forms of a control point back onto that point.

    `wide` is the vector `y` after widening, and the result has its type.

    In float32, 0.1 is 0.100000001. Widened, it would lie above the control point 0.1, and where
    relevance jumps there, an ordinary case would count as the rarest.
    """
    if curve.rounding == 0:
        if not is_narrow(y):
            return wide
        if isinstance(y, np.ndarray) and not _holds_rounded_point(y, curve.point_values):
            return wide

    points = like(curve.point_values, wide)
    midpoints = points[:-1] / 2 + points[1:] / 2
    (nearest,) = columns_at(wide, points[None, :], edges=midpoints)
    is_on_point = abs(rounded_as(nearest, y) - wide) <= curve.rounding
    return namespace(wide).where(is_on_point, nearest, wide)


def _holds_rounded_point(y: Numbers, points: Floats) -> bool:
    """Whether any value of `y` is what rounding to its type has turned a control point into.

    This exists only for speed. Usually none is, and finding that out first makes `phi` about 1.6
    times as fast on a million float32 values.
    """
    rounded = rounded_as(points, y)
    moved = rounded[rounded != points]
    return any(np.count_nonzero(y == point) for point in moved.tolist())


def _refuse_beyond_float32(curve: Curve) -> None:
    """Refuse a curve that has a sloping segment too narrow or too wide to compute in float32."""
    values = curve.point_values.tolist()
    relevances = curve.point_relevances.tolist()
    for segment in range(len(values) - 1):
        start = values[segment]
        stop = values[segment + 1]
        if start == stop or relevances[segment] == relevances[segment + 1]:
            continue
        least_width = max(_FLOAT32_LEAST_WIDTH, _FLOAT32_SHARE * abs(start))
        if not least_width <= stop - start <= _FLOAT32_MOST_WIDTH:
            raise ValueError(
                f"The control points {start!r} and {stop!r} are out of float32's range, and this "
                "device or library has no float64. Standardise the target, or enable float64."
            )
