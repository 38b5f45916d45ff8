"""Making relevance functions, from a target's boxplot or from given points."""

import inspect
import math
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, Literal, ParamSpec, cast

import numpy as np

from .._base.arrays import rounding_at, widened
from .._base.input import as_column, as_floats
from .._base.options import choice, flag
from .._base.types import Data, Floats
from .._base.warning import warn
from .._robust.boxplot import box
from .._robust.medcouple import has_near_ties
from .._robust.order import ordered
from .control import (
    METHODS,
    SIDES,
    Control,
    ExtrType,
    Method,
    PhiControl,
    as_control,
    checked_coef,
    side_of,
    unboxed,
    warn_of_differences,
)

_Arguments = ParamSpec("_Arguments")


def _reusing_phi_parms(make: Callable[_Arguments, PhiControl]) -> Callable[_Arguments, PhiControl]:
    """Fill in the settings of `phi_parms`. Only here does `coef=1.5` differ from no `coef`."""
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


@_reusing_phi_parms
def phi_control(
    y: Data | None = None,
    phi_parms: Control | None = None,
    method: Method = "extremes",
    extr_type: ExtrType | Literal["auto"] | None = None,
    control_pts: Data | Control | None = None,
    asym: bool = PhiControl.asym,
    *,
    coef: float = PhiControl.coef,
    as_iron: bool = PhiControl.as_iron,
) -> PhiControl:
    """Make a relevance function, from a target's boxplot or from given points.

    `phi_extremes` and `phi_range` say where each method puts the points, and `phi` gives the curve
    through them. Also spelled `phi.control`.

    Parameters
    ----------
    y
        The training target; NaN is dropped. Not needed for `method="range"`.
    phi_parms
        A control whose settings are used again, or a mapping with any of the keys "method",
        "extr.type" and "control.pts". It replaces the next three arguments, and supplies any of
        the others that are left out.
    method
        "extremes" for the boxplot, or "range" for `control_pts`.
    extr_type
        The side that matters: "both" (the default), "high" or "low". "auto" takes the sides that
        have cases past the fences, or both if none has; the control, and a refit from it, keep
        the sides that were found.
    control_pts
        Rows of (value, relevance) or (value, relevance, slope), in any order.
    asym
        Use the adjusted boxplot's fences. False uses the standard boxplot's whiskers, on
        sides that have outliers.
    coef
        The fences' distance from the box, in interquartile ranges.
    as_iron
        Give IRon's numbers also where they leave [0, 1] or mark the median as extreme.

    Returns
    -------
    PhiControl
        To pass as `ph` or `phi_parms`.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> from iron_py import phi_control
    >>> phi_control([1, 2, 3, 4, 5, 7, 30])
    PhiControl(method='extremes', extr_type='both')
             value  relevance      slope
        -1.0191802          1          0
                 4          0          0
         13.086759          1          0
    """
    if choice(method, "method", METHODS) == "range":
        return phi_range(y, control_pts, as_iron=as_iron)
    if control_pts is not None:
        raise ValueError("control_pts is only used with method='range'. Pass that too.")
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


def phi_extremes(
    y: Data | None,
    extr_type: ExtrType | Literal["auto"] = PhiControl.extr_type,
    coef: float = PhiControl.coef,
    asym: bool = PhiControl.asym,
    *,
    as_iron: bool = PhiControl.as_iron,
) -> PhiControl:
    """`phi_control` with `method="extremes"`: 0 at the median, and 1 at the boxplot's ends.

    A wanted side gets relevance 1 at the fence of `adjbox_stats`; or, with `asym=False`, at the
    whisker of `boxplot_stats` if it has outliers. Any other side gets 0 at its outermost value.

    Parameters
    ----------
    y, extr_type, coef, asym, as_iron
        As for `phi_control`.

    Returns
    -------
    PhiControl
        Three points of slope 0: low, median and high.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> from iron_py import phi_extremes
    >>> phi_extremes([1, 2, 3, 4, 5, 7, 30], "high", asym=False).points.tolist()
    [[1.0, 0.0, 0.0], [4.0, 0.0, 0.0], [7.0, 1.0, 0.0]]
    """
    choice(extr_type, "extr_type", [*SIDES, "auto"])
    coef = checked_coef(coef, flag(asym, "asym"))
    if y is None:
        raise ValueError("y is missing. Pass the training target, or use method='range'.")
    column = as_column(y, "y")
    sample = ordered(widened(column), "y", fully=asym)
    (low, _, median, _, high), fences = box(sample, coef, *((-4, 3) if asym else (0, 0)))
    least, most = sample.item(0), sample.item(len(sample) - 1)
    if extr_type == "auto":
        extr_type = side_of(least < fences[0], most > fences[1]) or "both"
    wants_low, wants_high = SIDES[extr_type]
    if asym:
        low, high = fences
    else:
        wants_low, wants_high = wants_low and least < low, wants_high and most > high
    low, high = low if wants_low else least, high if wants_high else most
    if not -math.inf < low <= median <= high < math.inf:
        raise ValueError(f"coef={coef:g} gives y no boxplot with finite ends. Use one nearer 1.5.")

    points = np.array([low, wants_low, 0, median, 0, 0, high, wants_high, 0])
    jumps = (wants_low and low == median) or (wants_high and high == median)
    rounding = rounding_at(median, column) if jumps else 0.0
    control = PhiControl("extremes", points, extr_type, asym, coef, as_iron, rounding)
    warn_of_differences(control, sample)
    if not (wants_low or wants_high):
        warn(
            "y has no outliers on the wanted side, so relevance is 0 everywhere and SERA is only "
            "scaled SSE. Use asym=True, a smaller coef or method='range'."
        )
    if as_iron and asym and has_near_ties(cast(Floats, sample)):
        warn(
            "y has values that differ from its median only by rounding. IRon's medcouple then "
            "depends on its search path and cannot be reproduced. Round y, in R too."
        )
    return control


def phi_range(
    y: Data | None, control_pts: Data | Control | None, *, as_iron: bool = PhiControl.as_iron
) -> PhiControl:
    """`phi_control` with `method="range"`: a curve through given points.

    Without given slopes, the end points get 0, and each inner point the mean of its two secants.

    Parameters
    ----------
    y
        Not used; R's function takes it too.
    control_pts, as_iron
        As for `phi_control`.

    Returns
    -------
    PhiControl
        The points, sorted by value.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".

    Examples
    --------
    >>> from iron_py import phi_range
    >>> phi_range(None, [[7, 1], [3, 0]]).points.tolist()
    [[3.0, 0.0, 0.0], [7.0, 1.0, 0.0]]
    """
    if isinstance(control_pts, Mapping) and "control.pts" in control_pts:
        control_pts = PhiControl.from_dict({"method": "range", **control_pts, "as_iron": True})
    if isinstance(control_pts, PhiControl):
        control_pts = control_pts.points
    points = as_floats(control_pts, "control_pts")
    if points.ndim != 2 or points.shape[1] not in (2, 3) or not len(points):
        raise ValueError(
            "method='range' needs control_pts as rows of (value, relevance) or (value, relevance, "
            f"slope), such as [[3, 0], [7, 1]]. Got {control_pts!r:.60}."
        )
    points = points[points[:, 0].argsort()]
    if points.shape[1] == 2:
        slopes = np.zeros(len(points))
        # Points that are missing or (all but) equal are refused by name below; they need no slope.
        if np.isfinite(points).all() and ((widths := np.diff(points[:, 0])) > 1e-300).all():
            secants = np.diff(points[:, 1]) / widths
            slopes[1:-1] = (secants[1:] + secants[:-1]) / 2
        points = np.column_stack([points, slopes])
    control = PhiControl("range", points, as_iron=as_iron)
    warn_of_differences(control)
    return control
