"""`phi_control`, which hands its arguments to one of the ways of fitting. Each has its own file."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Literal, ParamSpec

from .._base.docs import shares_docs
from .._base.options import choice
from .._base.types import Data
from .._base.warning import warn
from .control import FIT_DOCS, METHODS, Control, ExtrType, Method, PhiControl, as_control, unboxed
from .extremes import phi_extremes
from .points import phi_range
from .quantiles import phi_quantiles

_Arguments = ParamSpec("_Arguments")


def _reusing_phi_parms(make: Callable[_Arguments, PhiControl]) -> Callable[_Arguments, PhiControl]:
    """Fill in the settings of `phi_parms` for the arguments that the caller left out.

    That takes a wrapper, as a function cannot tell its default from the same value passed in.
    """
    signature = inspect.signature(make)

    @wraps(make)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> PhiControl:
        if len(args) < 2 and "phi_parms" not in kwargs:
            return make(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        if (parms := bound.arguments.get("phi_parms")) is not None:
            given, settings = bound.arguments, _settings(parms)
            replaced = {name: settings.get(name) for name in ("method", "extr_type", "control_pts")}
            if given.get("control_pts") is not None or any(
                given.get(name) not in (None, replaced[name]) for name in ("method", "extr_type")
            ):
                warn("phi_parms replaces method, extr_type and control_pts. Pass one or the other.")
            given.update(settings | given | replaced)
        return make(*bound.args, **bound.kwargs)

    return call


@shares_docs(FIT_DOCS)
@_reusing_phi_parms
def phi_control(
    y: Data | None = None,
    phi_parms: Control | None = None,
    method: Method | Literal["quantiles"] = "extremes",
    extr_type: ExtrType | Literal["auto"] | None = None,
    control_pts: Data | Control | None = None,
    asym: bool = PhiControl.asym,
    *,
    coef: float = PhiControl.coef,
    as_iron: bool = PhiControl.as_iron,
) -> PhiControl:
    """Make a relevance function, from a target's boxplot or quantiles, or from given points.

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
    """
    if choice(method, "method", [*METHODS, "quantiles"]) == "range":
        return phi_range(y, control_pts, as_iron=as_iron)
    if method == "quantiles":
        if (extr_type, asym, coef) != (None, PhiControl.asym, PhiControl.coef):
            raise ValueError("extr_type, asym and coef have no effect on quantiles. Drop them.")
        return phi_quantiles(y, control_pts, as_iron)
    if control_pts is not None:
        raise ValueError("control_pts is only used with method='range' or 'quantiles'. Pass one.")
    return phi_extremes(
        y, PhiControl.extr_type if extr_type is None else extr_type, coef, asym, as_iron=as_iron
    )


def _settings(parms: Control) -> dict[str, Any]:
    """The arguments of `phi_control` that `phi_parms` stands for."""
    if isinstance(parms, Mapping) and "npts" not in parms:
        settings = {"method": "extremes", "extr_type": None}
        for key, value in parms.items():
            name = str(key).replace(".", "_")
            choice(name, "A key of phi_parms", ("method", "extr_type", "control_pts"))
            settings[name] = value if name == "control_pts" else unboxed(value)
        return settings
    control = as_control(parms, "phi_parms")
    names = ("method", "extr_type", "asym", "coef", "as_iron")
    points = control.points if control.method == "range" else None
    return {name: getattr(control, name) for name in names} | {"control_pts": points}
