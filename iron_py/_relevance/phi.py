"""`phi`: the relevance of values, under a control or the user's own function."""

from typing import cast, overload

from .._base.arrays import is_tensor, like, widened
from .._base.input import as_floats, as_vector, finite_vector, refuse_missing, same_length
from .._base.types import AnyTensor, Array, Data, Floats, Numbers
from .apply import for_each_value, in_shape, snapped
from .control import Function, PhiControl, Relevance, as_relevance, curve_of
from .fit import phi_control

#: How far past 0 or 1 rounding may take a relevance, also in float32.
_ROUNDING = 1e-6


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
    if isinstance(ph, PhiControl):
        return ph(y)
    if is_tensor(y):
        return for_each_value(lambda flat: like(ph(wide := widened(flat)), wide), y, "y")
    values = as_floats(y, "y")
    return in_shape(_by_function(ph, values.reshape(-1)), values, y)


def on_points(y: Numbers, ph: Function) -> Floats:
    """A vector as float64, in which each value has the relevance that it has in its own type."""
    return snapped(y, curve_of(ph), widened(y)) if isinstance(ph, PhiControl) else widened(y)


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
