"""`phi`: applying a relevance function to arrays of any shape and library."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import cast, overload

import numpy as np

from .._base.arrays import is_tensor, namespace, narrowed, widened
from .._base.blocks import floats_in, join_blocks
from .._base.input import as_numbers, columns_of, finite_vector
from .._base.types import AnyTensor, Array, Data, Floats, Numbers
from .control import Control, PhiControl, as_control, curve_of
from .fit import phi_control
from .hermite import relevance

#: About the nanoseconds that the relevance of a value takes.
PHI_COST = 4
#: The widths of segment whose cubics keep their precision in float32.
_FLOAT32_WIDTHS = (1e-11, 1e11)
#: A segment narrower than this share of its position holds only about a hundred float32 values.
_FLOAT32_SHARE = 1e-5


def _phi(y: Data, phi_parms: Control | None = None) -> Array:
    """The relevance of each value of `y`, from 0 to 1.

    Parameters
    ----------
    y
        Target values, of any shape, and none missing or infinite.
    phi_parms
        The relevance function. By default it is fitted on `y` itself, which must be one column.

    Examples
    --------
    >>> ph = phi.control(method="range", control_pts=[[3, 0], [6, 0], [7, 1]])
    >>> phi([3, 6, 6.5, 7, 8], ph).tolist()
    [0.0, 0.0, 0.5, 1.0, 1.0]
    """
    control = phi_control(y) if phi_parms is None else as_control(phi_parms, "phi_parms")
    if is_tensor(y):
        return narrowed(tensor_relevance(y, control), y)
    return for_each_value(partial(relevance, curve=curve_of(control)), y, "y")


def for_each_value(function: Callable[[Floats], Floats], y: object, name: str) -> Floats:
    """A function of the target, in the target's shape. A data frame of one column is a vector."""
    values = as_numbers(y, name)
    flat = values.reshape(-1)

    def checked(block: slice) -> Floats:
        found = function(floats_in(flat, block))
        if not math.isfinite(np.add.reduce(found)):
            finite_vector(flat, name)
            raise ValueError(f"{name} lies too far from the control points. Rescale both.")
        return found

    result = join_blocks(len(flat), checked, PHI_COST)
    is_vector = values.ndim < 2 or (values.shape[1:] == (1,) and columns_of(y, name))
    return result if is_vector else result.reshape(values.shape)


def tensor_relevance(y: Array, control: PhiControl) -> Array:
    """Relevance in the widest floats of `y`'s device. No value is read, so NaN gives NaN."""
    xp, y = namespace(y), widened(y)
    if y.dtype != xp.float64:
        _refuse_beyond_float32(control)
    return xp.reshape(relevance(xp.reshape(y, (-1,)), curve_of(control)), y.shape)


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
    def __call__(self, y: Numbers, phi_parms: Control | None = None) -> Floats: ...
    @overload
    def __call__(self, y: AnyTensor, phi_parms: Control | None = None) -> AnyTensor: ...
    @overload
    def __call__(self, y: Data, phi_parms: Control | None = None) -> Floats: ...
    def __call__(self, y: Data, phi_parms: Control | None = None) -> Array:
        return _phi(y, phi_parms)


_phi.__name__ = _phi.__qualname__ = "phi"
vars(_phi)["control"] = phi_control
phi = cast(_Phi, _phi)
