"""`PhiControl`: a relevance function as a value that can be compared, printed and stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from inspect import isfunction
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from .._base.input import as_floats
from .._base.options import choice, flag, number
from .._base.pickling import Public
from .._base.types import Data, Floats
from .._base.warning import warn
from .._robust.order import Ordered
from .apply import for_each_value, vector_relevance
from .hermite import Curve, curve_through, excursion, high_on_median

Method: TypeAlias = Literal["extremes", "range"]
ExtrType: TypeAlias = Literal["both", "high", "low"]
METHODS = get_args(Method)
#: Whether each `extr_type` wants the low and the high side.
SIDES: dict[ExtrType, tuple[bool, bool]] = {
    "both": (True, True),
    "high": (False, True),
    "low": (True, False),
}
#: The settings that R does not store. Their defaults are those of the fields below.
_SETTINGS = ("asym", "coef", "as_iron", "rounding")
#: Where float32 would move a value by more spreads than this, a target needs float64 anyway.
_MOST_ROUNDING = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class PhiControl:
    """A relevance function. Make one with `phi_control` or `PhiControl.from_dict`.

    Calling it on `y` gives `phi(y, control)`.

    Attributes
    ----------
    method
        "extremes" or "range".
    control_pts
        Value, relevance and slope of each point, flat and read-only, in R's order.
    points
        The same numbers as an `(npts, 3)` view.
    npts
        The number of points.
    extr_type, asym, coef, as_iron
        The settings it was made with.
    rounding
        A value this near to a point is at that point. It is 0, unless relevance jumps at a point
        that was itself rounded, as one fitted on float32 is.

    Examples
    --------
    >>> from iron_py import phi_control
    >>> ph = phi_control(method="range", control_pts=[[0, 0], [10, 1]])
    >>> ph.npts, ph([0, 5, 10]).round(3).tolist()
    (2, [0.0, 0.5, 1.0])
    """

    method: Method
    control_pts: Floats
    extr_type: ExtrType = "both"
    asym: bool = True
    coef: float = 1.5
    as_iron: bool = False
    rounding: float = 0.0
    _curve: Curve = field(init=False)

    def __post_init__(self) -> None:
        choice(self.method, "method", METHODS)
        choice(self.extr_type, "extr_type", SIDES)
        object.__setattr__(self, "asym", flag(self.asym, "asym"))
        object.__setattr__(self, "coef", checked_coef(self.coef, self.asym))
        object.__setattr__(self, "as_iron", flag(self.as_iron, "as_iron"))
        object.__setattr__(self, "rounding", number(self.rounding, "rounding", 0))
        flat = as_floats(self.control_pts, "control_pts").flatten()
        flat.flags.writeable = False
        _check_points(flat, self.method)
        object.__setattr__(self, "control_pts", flat)
        object.__setattr__(self, "_curve", curve_through(self.points, self.as_iron, self.rounding))

    @property
    def points(self) -> Floats:
        return self.control_pts.reshape(-1, 3)

    @property
    def npts(self) -> int:
        return len(self.points)

    def __call__(self, y: Data) -> Any:
        """`phi(y, self)`."""
        return for_each_value(lambda flat: vector_relevance(flat, self._curve), y, "y")

    def rescale(self, centre: float, spread: float) -> "PhiControl":
        """The same relevance, for the target `(y - centre) / spread`.

        Parameters
        ----------
        centre, spread
            Such as the training target's mean and standard deviation. `spread` must be above 0.

        Returns
        -------
        PhiControl
            Where it jumps, its `rounding` allows for a target that is standardised in float32,
            if that type resolves a hundredth of `spread`.

        Examples
        --------
        >>> from iron_py import phi_control
        >>> phi_control(method="range", control_pts=[[4, 0], [8, 1]]).rescale(5, 2).points[:, 0]
        array([-0.5,  1.5])
        """
        centre = number(as_floats(centre, "centre").squeeze()[()], "centre")
        spread = number(as_floats(spread, "spread").squeeze()[()], "spread")
        if spread <= 0:
            raise ValueError(f"spread must be above 0, not {spread:g}. Is the target constant?")
        x, relevance, slope = self.points.T
        jumps = x[1:][(np.diff(x) == 0) & (np.diff(relevance) != 0)]
        # Standardising in float32 rounds the value and the centre, and then a few results.
        sizes = (abs(jumps) + abs(centre)) / 2 + 2 * abs(jumps - centre)
        moved = sizes.max(initial=0) / spread * float(np.finfo(np.float32).eps)
        rounding = self.rounding / spread + (moved if moved < _MOST_ROUNDING else 0)
        points = np.c_[(x - centre) / spread, relevance, slope * spread]
        return replace(self, control_pts=points, rounding=rounding)

    def to_dict(self) -> dict[str, Any]:
        """R's list, ready for `json.dump`.

        Returns
        -------
        dict
            "method", "npts" and "control.pts", followed by any settings that are not the defaults.

        Examples
        --------
        >>> from iron_py import phi_control
        >>> phi_control(method="range", control_pts=[[0, 0], [10, 1]]).to_dict()
        {'method': 'range', 'npts': 2, 'control.pts': [0.0, 0.0, 0.0, 10.0, 1.0, 0.0]}
        """
        # IRon reads the list by position and as numbers, so R's keys come first, and no text after.
        saved = {"method": self.method, "npts": self.npts, "control.pts": self.control_pts.tolist()}
        if not self.asym:
            saved["sides"] = list(SIDES[self.extr_type])
        return saved | self._changed_settings()

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "PhiControl":
        """Read what `to_dict` or R's `jsonlite::toJSON(ph, digits = I(17))` wrote.

        R stores no settings: the wanted sides are read off the points, and the rest are the
        defaults.

        Parameters
        ----------
        saved
            A mapping with the keys "method" and "control.pts".

        Returns
        -------
        PhiControl
            The control that was saved.

        Examples
        --------
        >>> from iron_py import PhiControl, phi_control
        >>> ph = phi_control([1, 2, 3, 4, 5, 7, 30])
        >>> PhiControl.from_dict(ph.to_dict()) == ph
        True
        """
        if not isinstance(saved, Mapping) or not {"method", "control.pts"} <= saved.keys():
            raise ValueError(
                "A saved control is a mapping with the keys 'method', 'npts' and 'control.pts'. "
                "Pass the result of phi_control(), or of its to_dict()."
            )
        given = {name: getattr(cls, name) for name in _SETTINGS}
        given |= {key: unboxed(value) for key, value in saved.items()}
        flat = as_floats(given["control.pts"], "control.pts").ravel()
        if given.get("npts", len(flat) / 3) != len(flat) / 3:
            raise ValueError(
                f"control.pts has {len(flat)} numbers, but npts is {given['npts']!r}. It needs "
                "a value, a relevance and a slope for each point."
            )
        sides = tuple(given.get("sides", flat[1::6] == 1)) if given["method"] == "extremes" else ()
        if "sides" in given and given["sides"] not in map(list, SIDES.values()):
            raise ValueError(f"sides must be two flags, low and high, not {given['sides']!r}.")
        control = cls(
            given["method"],
            flat,
            side_of(*sides) or "both",
            # Only the standard boxplot can leave both ends at 0.
            flag(given["asym"], "asym") and sides != (False, False),
            given["coef"],
            given["as_iron"],
            given["rounding"],
        )
        warn_of_differences(control)
        return control

    def _changed_settings(self) -> dict[str, Any]:
        return {
            k: getattr(self, k) for k in _SETTINGS if getattr(self, k) != getattr(PhiControl, k)
        }

    def _arguments(self) -> tuple[Any, ...]:
        points = tuple(self.control_pts.tolist())
        return self.method, points, self.extr_type, *(getattr(self, name) for name in _SETTINGS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Public("PhiControl"), self._arguments()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PhiControl) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash((self.control_pts + 0).tobytes())  # Adding 0 turns -0 into the equal 0.

    def __repr__(self) -> str:
        shown: dict[str, Any] = {"method": self.method}
        if self.method == "extremes":
            shown["extr_type"] = self.extr_type
        settings = ", ".join(f"{k}={v!r}" for k, v in (shown | self._changed_settings()).items())
        rows = [f"{x:14.8g} {r:10.4g} {m:10.4g}" for x, r, m in self.points]
        header = f"{'value':>14} {'relevance':>10} {'slope':>10}"
        return "\n".join([f"PhiControl({settings})", header, *rows])


#: The options that the ways of fitting a control share.
FIT_DOCS = """
    Parameters
    ----------
    y
        The training target; NaN is dropped. Not needed for `method="range"`.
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

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".
"""
#: A control, or a mapping with R's keys.
Control: TypeAlias = PhiControl | Mapping[str, Any]
#: A function that gives each value of a target vector a relevance from 0 to 1.
Function: TypeAlias = Callable[[Any], Any]
Relevance: TypeAlias = Control | Function


def side_of(*sides: bool) -> ExtrType | None:
    """The `extr_type` for two flags, low and high."""
    return next((name for name, wanted in SIDES.items() if wanted == sides), None)


def middle_of(control: PhiControl) -> float:
    """Where the high side begins: a fitted control's median, or else its least relevant point."""
    values, levels, _ = control.points.T
    return values.item(len(values) // 2 if control.method == "extremes" else levels.argmin())


def curve_of(control: PhiControl) -> Curve:
    return control._curve  # noqa: SLF001 (the class is this module's own)


def as_control(control: Any, name: str) -> PhiControl:
    if isinstance(control, PhiControl):
        return control
    if isinstance(control, Mapping):
        return PhiControl.from_dict(control)
    if callable(control):
        raise ValueError(
            f"{name} is a function, but this needs control points. Describe it by some, with "
            "phi_control(method='range', control_pts=...)."
        )
    raise ValueError(
        f"{name} must be a relevance control, not {type(control).__name__}. Make one with "
        "phi_control(y), or save R's as JSON and read it with PhiControl.from_dict."
    )


def as_relevance(ph: Any, name: str) -> Function:
    """A control, or else the user's own function."""
    if isfunction(ph) and "control" in vars(ph):  # No other function has that attribute.
        raise ValueError(
            f"{name} is the function phi itself, which would fit anew on whatever it is "
            "given. Pass a control, such as phi_control(y_train)."
        )
    return ph if callable(ph) else as_control(ph, name)


def checked_coef(coef: float, asym: bool) -> float:
    if asym and number(coef, "coef", 0) == 0:
        raise ValueError("coef=0 leaves the adjusted boxplot without fences. Use a coef above 0.")
    return number(coef, "coef", 0)


def unboxed(value: Any) -> Any:
    """R has no scalars, so jsonlite writes them as lists of one, and rdata reads arrays."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _check_points(flat: Floats, method: str) -> None:
    numbers = flat.tolist()
    x, relevance = numbers[0::3], numbers[1::3]
    if not numbers or len(numbers) % 3:
        fault = "must hold a value, a relevance and a slope for each of one or more points"
    elif not np.isfinite(flat).all():
        fault = "must be finite, with none missing"
    elif min(relevance) < 0 or max(relevance) > 1:
        fault = "must have relevances from 0 to 1 in the second column"
    elif x != sorted(x):
        fault = "must be sorted by value"
    elif method == "range" and len(set(x)) < len(x):
        fault = "has duplicate values in the first column; keep one row for each value"
    else:
        return
    raise ValueError(f"control_pts {fault}. Got {np.array2string(flat, threshold=30)}.")


def warn_of_differences(control: PhiControl, sample: Ordered | None = None) -> None:
    """Say so where this control's relevance is, on purpose, not IRon's."""
    if control.as_iron:
        return
    if high_on_median(control.points):
        median, share = control.points[1, 0], ""
        if sample is not None:
            ties = sample.searchsorted(median, "right") - sample.searchsorted(median)
            share = f", which {ties / len(sample):.1%} of the target equals"
        warn(
            f"The high control point falls on the median ({median:g}){share}. Relevance is 0 "
            "there and 1 right above it, where IRon gives the median 1 too. Set your own points "
            "with method='range', or pass as_iron=True for IRon's numbers."
        )
    elif where := excursion(curve_of(control)):
        warn(
            f"The curve through control_pts leaves [0, 1]: {where}. It is clipped, where "
            "IRon's is not. Give slopes of 0 in a third column to stay inside, or pass "
            "as_iron=True for IRon's numbers."
        )
