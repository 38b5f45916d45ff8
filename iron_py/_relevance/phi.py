"""`phi`: the relevance of values, under a control or the user's own function."""

from collections.abc import Callable
from typing import cast, overload

import numpy as np

from .._base.arrays import is_tensor, like, widened
from .._base.input import as_floats, as_vector, finite_vector, refuse_missing, same_length
from .._base.types import Array, Data, Floats, Numbers, Tensor
from .apply import for_each_value, in_shape, snapped
from .control import Function, PhiControl, Relevance, as_relevance, curve_of
from .fit import phi_control

#: How far past 0 or 1 rounding may take a relevance, also in float32.
_ROUNDING = 1e-6


class _Phi:
    """The type of `phi` for type checkers: it keeps its input's library, and has an attribute."""

    control = staticmethod(phi_control)

    @overload
    def __call__(self, y: Numbers, phi_parms: Relevance | None = None) -> Floats: ...
    @overload
    def __call__[T: Tensor](self, y: T, phi_parms: Relevance | None = None) -> T: ...
    @overload
    def __call__(self, y: Data, phi_parms: Relevance | None = None) -> Floats: ...
    def __call__(self, y: Data, phi_parms: Relevance | None = None) -> Array:
        raise NotImplementedError("This class only describes phi, and has no instances.")


def _with_control_attribute(function: Callable[..., Array]) -> _Phi:
    """Let `phi_control` also be spelled `phi.control`, as it is in R."""
    vars(function)["control"] = phi_control
    return cast(_Phi, function)


@_with_control_attribute
def phi(y: Data, phi_parms: Relevance | None = None) -> Array:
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
    if isinstance(ph, PhiControl):
        return ph(y)
    if is_tensor(y):
        return for_each_value(lambda flat: _of_tensor(ph, flat), y, "y")
    values = as_floats(y, "y")
    relevance = _of_vector(ph, values.reshape(-1))
    return in_shape(relevance, values, y)


def _of_tensor(function: Function, y: Array) -> Array:
    """What a user's function gives for a flat tensor. It is not checked, as it may be traced."""
    wide = widened(y)
    return like(function(wide), wide)


def _of_vector(function: Function, y: Floats) -> Floats:
    """What a user's function gives for a NumPy vector, after checks of both."""
    if len(y) == 0:
        return np.empty(0)
    # The function gets a copy, which it is free to change.
    copy = finite_vector(y, "y").copy()
    name = "The result of ph"
    relevance = as_vector(function(copy), name)
    same_length(relevance, name, len(y))
    check_relevance(relevance, name, missing="Mend ph.", outside="Mend ph.")
    return relevance.clip(0, 1)


def on_points(y: Numbers, ph: Function) -> Floats:
    """A vector as float64, in which each value has the relevance that it has in its own type."""
    wide = widened(y)
    if isinstance(ph, PhiControl):
        return snapped(y, curve_of(ph), wide)
    return wide


def check_relevance(relevance: Numbers, name: str, missing: str, outside: str) -> None:
    """Refuse relevance that is missing or outside [0, 1].

    `missing` and `outside` are the advice that the message ends with, for each of those faults.
    """
    least = float(relevance.min(initial=1))
    most = float(relevance.max(initial=0))
    # A missing value makes both NaN, which fails this test too.
    if least >= -_ROUNDING and most <= 1 + _ROUNDING:
        return
    refuse_missing(relevance, name, missing)
    raise ValueError(
        f"{name} must lie from 0 to 1, but runs from {relevance.min():g} to "
        f"{relevance.max():g}. {outside}"
    )
