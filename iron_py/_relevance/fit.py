"""`phi_control`, which hands its arguments to one of the ways of fitting. Each has its own file."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Literal

from .._base.docs import shares_docs
from .._base.options import choice
from .._base.types import Data
from .._base.warning import warn
from .control import METHODS, Control, ExtrType, Method, PhiControl, as_control, unboxed
from .density import phi_density
from .extremes import phi_extremes
from .fit_docs import FIT_DOCS
from .points import phi_range
from .quantiles import phi_quantiles

#: As in R, `phi_parms` replaces these arguments of `phi_control` even where the caller gave them.
_REPLACED = ("method", "extr_type", "control_pts")


def _reusing_phi_parms[**Arguments](
    make: Callable[Arguments, PhiControl],
) -> Callable[Arguments, PhiControl]:
    """Fill in the settings of `phi_parms` for the arguments that the caller left out.

    That takes a wrapper, as a function cannot tell its default from the same value passed in.
    """
    signature = inspect.signature(make)

    @wraps(make)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> PhiControl:
        # phi_parms is the second parameter.
        if len(args) < 2 and "phi_parms" not in kwargs:
            return make(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        if bound.arguments.get("phi_parms") is not None:
            bound.arguments.update(_with_phi_parms(bound.arguments))
        return make(*bound.args, **bound.kwargs)

    return call


@shares_docs(FIT_DOCS)
@_reusing_phi_parms
def phi_control(
    y: Data | None = None,
    phi_parms: Control | None = None,
    method: Method | Literal["quantiles", "density"] = "extremes",
    extr_type: ExtrType | Literal["auto"] | None = None,
    control_pts: Data | Control | None = None,
    asym: bool = PhiControl.asym,  # noqa: FBT001 (R's order)
    *,
    coef: float = PhiControl.coef,
    as_iron: bool = PhiControl.as_iron,
) -> PhiControl:
    """Make a relevance function, from a target's boxplot, quantiles or density, or from points.

    `phi_extremes` and `phi_range` say where R's two methods put the points, and `phi` gives the
    curve through them. Also spelled `phi.control`. The defaults are IRon's; the `phi.control` of
    UBL and uba is `asym=False`.

    Parameters
    ----------
    phi_parms
        A control whose settings are used again, or a mapping with any of the keys "method",
        "extr.type" and "control.pts". It replaces the next three arguments, and supplies any of
        the others that are left out.
    method
        "extremes" for the boxplot, "range" for `control_pts`, or "quantiles" for `control_pts` as
        rows of (quantile of `y`, relevance). That gives a "range" control, whose values are then
        fixed, and whose curve never overshoots a point. Quantiles interpolate, as NumPy's and R's
        do by default; those that fall on one value must have one relevance.
        "density" gives a "range" control too: 1 less the kernel density of `y` over its highest
        value, as in DenseWeight (Steininger et al., 2021). With it, an `extr_type` of "high" or
        "low" keeps that side of the highest peak, and there is no "auto".

    Returns
    -------
    PhiControl
        To pass as `ph` or `phi_parms`.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> phi_control([1, 2, 3, 4, 5, 7, 30])
    PhiControl(method='extremes', extr_type='both')
             value  relevance      slope
        -1.0191802          1          0
                 4          0          0
         13.086759          1          0
    >>> phi_control(range(201), method="quantiles", control_pts=[[0.5, 0], [0.95, 1]]).points
    array([[100.,   0.,   0.],
           [190.,   1.,   0.]])
    >>> ph = phi_control([1, 2, 3, 4, 5, 7, 30], method="density", extr_type="high")
    >>> ph([1, 10, 30]).round(1).tolist()
    [0.0, 0.3, 0.8]
    """
    choice(method, "method", [*METHODS, "quantiles", "density"])
    if method == "range":
        # As in R, the boxplot's options are ignored here, and ported scripts may pass them.
        return phi_range(y, control_pts, as_iron=as_iron)

    if method == "quantiles":
        if extr_type is not None or asym != PhiControl.asym or coef != PhiControl.coef:
            raise ValueError("extr_type, asym and coef have no effect on quantiles. Drop them.")
        return phi_quantiles(y, control_pts, as_iron=as_iron)

    if control_pts is not None:
        raise ValueError("control_pts is only used with method='range' or 'quantiles'. Pass one.")
    if extr_type is None:
        extr_type = PhiControl.extr_type

    if method == "density":
        if asym != PhiControl.asym or coef != PhiControl.coef:
            raise ValueError("asym and coef have no effect on the density. Drop them.")
        return phi_density(y, extr_type, as_iron=as_iron)

    return phi_extremes(y, extr_type=extr_type, coef=coef, asym=asym, as_iron=as_iron)


def _with_phi_parms(given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that the caller gave, together with those that their `phi_parms` stands for."""
    settings = _settings(given["phi_parms"])
    if _contradicts(given, settings):
        warn("phi_parms replaces method, extr_type and control_pts. Pass one or the other.")
    arguments = dict(given)
    for name, value in settings.items():
        if name in _REPLACED or name not in given:
            arguments[name] = value
    return arguments


def _contradicts(given: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Whether the caller gave an argument that will be lost when `settings` replace it."""
    if given.get("control_pts") is not None:
        return True
    for name in ("method", "extr_type"):
        value = given.get(name)
        if value is not None and value != settings[name]:
            return True
    return False


def _settings(parms: Control) -> dict[str, Any]:
    """The arguments of `phi_control` that `phi_parms` stands for."""
    # A saved control has "npts". A mapping without it is a list of arguments, as R takes one.
    if isinstance(parms, Mapping) and "npts" not in parms:
        return _listed_settings(parms)
    control = as_control(parms, "phi_parms")
    return {
        "method": control.method,
        "extr_type": control.extr_type,
        "control_pts": control.points if control.method == "range" else None,
        "asym": control.asym,
        "coef": control.coef,
        "as_iron": control.as_iron,
    }


def _listed_settings(parms: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in a mapping, whose keys may be spelled as in R or as in Python."""
    settings: dict[str, Any] = {"method": "extremes", "extr_type": None, "control_pts": None}
    for key, value in parms.items():
        name = str(key).replace(".", "_")
        choice(name, "A key of phi_parms", _REPLACED)
        # A list of one control point must stay a list of rows.
        settings[name] = value if name == "control_pts" else unboxed(value)
    return settings
