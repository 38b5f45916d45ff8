"""`phi`: applying a relevance function to arrays of any shape and library."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import cast, overload

import numpy as np

from .._base.arrays import is_tensor, like, namespace, narrowed, widened
from .._base.blocks import join_blocks
from .._base.input import (
    as_floats,
    as_numbers,
    as_vector,
    columns_of,
    finite_vector,
    refuse_missing,
    same_length,
)
from .._base.types import AnyTensor, Array, Data, Floats, Numbers
from .control import Function, PhiControl, Relevance, as_relevance, curve_of
from .fit import phi_control
from .hermite import relevance
from .precision import on_points

#: About the nanoseconds that the relevance of a value takes.
PHI_COST = 4
#: How far past 0 or 1 rounding may take a relevance, also in float32.
_ROUNDING = 1e-6
#: The widths of segment whose cubics keep their precision in float32.
_FLOAT32_WIDTHS = (1e-11, 1e11)
#: A segment narrower than this share of its position holds only about a hundred float32 values.
_FLOAT32_SHARE = 1e-5


def _phi(y: Data, phi_parms: Relevance | None = None) -> Array:
    r"""The relevance of each value of `y`, from 0 to 1.

    It is a cubic Hermite curve. From a control point of value $x$, relevance $r$ and slope $m$ to
    the next, which is $h$ further on and has the slope $m'$, with the secant $S$ and $s = y - x$,

    $$\phi(y) = r + m\,s + \frac{3S - 2m - m'}{h}\,s^2 + \frac{m - 2S + m'}{h^2}\,s^3.$$

    The slopes are first repaired, by IRon's variant of Fritsch and Carlson's rule. Past the end
    points the curve is a line. It is clipped to [0, 1], unless the control has `as_iron=True`.

    Parameters
    ----------
    y
        Target values, of any shape, and none missing or infinite.
    phi_parms
        The relevance function. By default it is fitted on `y` itself, which must be one column.

    Returns
    -------
    array
        In the shape of `y`, and for a tensor in its library and on its device.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Fritsch and Carlson (1980), "Monotone piecewise cubic interpolation".

    Examples
    --------
    >>> from iron_py import phi
    >>> ph = phi.control(method="range", control_pts=[[3, 0], [6, 0], [7, 1]])
    >>> phi([3, 6, 6.5, 7, 8], ph).tolist()
    [0.0, 0.0, 0.5, 1.0, 1.0]
    """
    ph = phi_control(y) if phi_parms is None else as_relevance(phi_parms, "phi_parms")
    if is_tensor(y):
        return narrowed(tensor_relevance(y, ph), y)
    if isinstance(ph, PhiControl):
        return for_each_value(lambda block: relevance(on_points(block, ph), curve_of(ph)), y, "y")
    values = as_floats(y, "y")
    return _in_shape(_by_function(ph, values.reshape(-1)), values, y)


def _by_function(function: Function, y: Floats) -> Floats:
    """What a user's function gives. It gets a copy, which it may change."""
    name = "The result of ph"
    found = as_vector(function(finite_vector(y, "y").copy()), name) if len(y) else y
    check_relevance(same_length(found, name, len(y)), name, missing="Mend ph.", outside="Mend ph.")
    return found.clip(0, 1)


def check_relevance(relevance: Numbers, name: str, missing: str, outside: str) -> None:
    """`missing` and `outside` are the mends for each fault."""
    low, high = float(relevance.min(initial=1)), float(relevance.max(initial=0))
    if not (low >= -_ROUNDING and high <= 1 + _ROUNDING):
        refuse_missing(relevance, name, missing)
        raise ValueError(
            f"{name} must lie from 0 to 1, but runs from {relevance.min():g} to "
            f"{relevance.max():g}. {outside}"
        )


def for_each_value(function: Callable[[Numbers], Floats], y: object, name: str) -> Floats:
    """A function of the target, in the target's shape. A data frame of one column is a vector."""
    values = as_numbers(y, name)
    flat = values.reshape(-1)

    def checked(block: slice) -> Floats:
        found = function(flat[block])
        if not math.isfinite(np.add.reduce(found)):
            finite_vector(flat, name)
            raise ValueError(f"{name} lies too far from the control points. Rescale both.")
        return found

    return _in_shape(join_blocks(len(flat), checked, PHI_COST), values, y)


def _in_shape(result: Floats, values: Numbers, y: object) -> Floats:
    is_vector = values.ndim < 2 or (values.shape[1:] == (1,) and columns_of(y, "y"))
    return result if is_vector else result.reshape(values.shape)


def tensor_relevance(y: Array, ph: Function) -> Array:
    """Relevance in the widest floats of `y`'s device. No value is read, so NaN gives NaN."""
    xp = namespace(y)
    flat = xp.reshape(y, (-1,))
    if not isinstance(ph, PhiControl):
        return xp.reshape(like(ph(wide := widened(flat)), wide), y.shape)
    wide = on_points(flat, ph)
    if wide.dtype != xp.float64:
        _refuse_beyond_float32(ph)
    return xp.reshape(relevance(wide, curve_of(ph)), y.shape)


def _refuse_beyond_float32(control: PhiControl) -> None:
    for (start, before, _), (stop, after, _) in pairwise(control.points.tolist()):
        width, least = stop - start, max(_FLOAT32_WIDTHS[0], _FLOAT32_SHARE * abs(start))
        if width and before != after and not least <= width <= _FLOAT32_WIDTHS[1]:
            raise ValueError(
                f"The control points {start!r} and {stop!r} are out of float32's range, and this "
                "device or library has no float64. Standardise the target, or enable float64."
            )


class _Phi:
    """Tells type checkers that `phi` keeps its input's library, and has an attribute."""

    control = staticmethod(phi_control)

    @overload
    def __call__(self, y: Numbers, phi_parms: Relevance | None = None) -> Floats: ...
    @overload
    def __call__(self, y: AnyTensor, phi_parms: Relevance | None = None) -> AnyTensor: ...
    @overload
    def __call__(self, y: Data, phi_parms: Relevance | None = None) -> Floats: ...
    def __call__(self, y: Data, phi_parms: Relevance | None = None) -> Array:
        return _phi(y, phi_parms)


_phi.__name__ = _phi.__qualname__ = "phi"
vars(_phi)["control"] = phi_control
phi = cast(_Phi, _phi)
