"""`PhiControl`: a relevance function as a value that can be compared, printed and stored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from .._base.input import as_floats
from .._base.options import choice, flag, number
from .._base.pickling import Public
from .._base.types import Data, Floats
from .._base.warning import warn
from .apply import for_each_value, vector_relevance
from .hermite import Curve, curve_through, excursion, high_on_median

type Method = Literal["extremes", "range"]
type ExtrType = Literal["both", "high", "low"]
METHODS = get_args(Method.__value__)


class Sides(NamedTuple):
    """Whether the low and the high values of the target are relevant."""

    low: bool
    high: bool


#: The sides that each `extr_type` asks for.
SIDES: dict[ExtrType, Sides] = {
    "both": Sides(low=True, high=True),
    "high": Sides(low=False, high=True),
    "low": Sides(low=True, high=False),
}
#: The settings that R does not store, in the order of PhiControl's fields, which give the defaults.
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
        self._set("asym", flag(self.asym, "asym"))
        self._set("coef", checked_coef(self.coef, asym=self.asym))
        self._set("as_iron", flag(self.as_iron, "as_iron"))
        self._set("rounding", number(self.rounding, "rounding", low=0))

        flat = as_floats(self.control_pts, "control_pts").flatten()
        flat.flags.writeable = False
        _check_points(flat, self.method)
        self._set("control_pts", flat)

        curve = curve_through(self.points, as_iron=self.as_iron, rounding=self.rounding)
        self._set("_curve", curve)

    def _set(self, name: str, value: object) -> None:
        """Set a field while the control is being made. A frozen dataclass refuses assignment."""
        object.__setattr__(self, name, value)

    @property
    def points(self) -> Floats:
        return self.control_pts.reshape(-1, 3)

    @property
    def npts(self) -> int:
        return len(self.points)

    def __call__(self, y: Data) -> Any:
        """`phi(y, self)`."""
        return for_each_value(lambda flat: vector_relevance(flat, self._curve), y, "y")

    def rescale(self, centre: float, spread: float) -> PhiControl:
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
        centre = _single_number(centre, "centre")
        spread = _single_number(spread, "spread")
        if spread <= 0:
            raise ValueError(f"spread must be above 0, not {spread:g}. Is the target constant?")
        values, relevances, slopes = self.points.T
        points = np.column_stack([(values - centre) / spread, relevances, slopes * spread])
        rounding = self.rounding / spread + _rounding_at_jumps(self.points, centre, spread)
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
        # IRon reads the list by position, and as numbers. So R's three keys come first, and nothing
        # after them is text: `extr_type` is saved as two flags.
        saved = {"method": self.method, "npts": self.npts, "control.pts": self.control_pts.tolist()}
        if not self.asym:
            saved["sides"] = list(SIDES[self.extr_type])
        return saved | self._changed_settings()

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> PhiControl:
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
        for key, value in saved.items():
            given[key] = unboxed(value)

        flat = _saved_points(given)
        sides = _saved_sides(given, relevances=flat[1::3])
        asym = flag(given["asym"], "asym")
        if sides == Sides(low=False, high=False):
            # Only the standard boxplot can leave both ends at relevance 0.
            asym = False
        control = cls(
            method=given["method"],
            control_pts=flat,
            extr_type=side_of(*sides) or "both",
            asym=asym,
            coef=given["coef"],
            as_iron=given["as_iron"],
            rounding=given["rounding"],
        )
        warn_of_differences(control)
        return control

    def _changed_settings(self) -> dict[str, Any]:
        """Those of the settings that R does not store which are not at their defaults."""
        changed = {}
        for name in _SETTINGS:
            value = getattr(self, name)
            default = getattr(PhiControl, name)
            if value != default:
                changed[name] = value
        return changed

    def _arguments(self) -> tuple[Any, ...]:
        """The arguments that make this control again. Pickles store them in this order."""
        points = tuple(self.control_pts.tolist())
        settings = [getattr(self, name) for name in _SETTINGS]
        return self.method, points, self.extr_type, *settings

    def __reduce__(self) -> tuple[Any, ...]:
        return Public("PhiControl"), self._arguments()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PhiControl) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        # Adding 0 turns -0.0 into 0.0, which is equal to it but has other bytes.
        points = self.control_pts + 0
        return hash(points.tobytes())

    def __repr__(self) -> str:
        shown: dict[str, Any] = {"method": self.method}
        if self.method == "extremes":
            shown["extr_type"] = self.extr_type
        shown.update(self._changed_settings())
        settings = ", ".join(f"{name}={value!r}" for name, value in shown.items())

        lines = [f"PhiControl({settings})"]
        lines.append(f"{'value':>14} {'relevance':>10} {'slope':>10}")
        for value, relevance, slope in self.points:
            lines.append(f"{value:14.8g} {relevance:10.4g} {slope:10.4g}")
        return "\n".join(lines)


#: A control, or a mapping with R's keys.
type Control = PhiControl | Mapping[str, Any]
#: A function that gives each value of a target vector a relevance from 0 to 1.
type Function = Callable[[Any], Any]
type Relevance = Control | Function


def side_of(*sides: bool) -> ExtrType | None:
    """The `extr_type` for two flags, low and then high. It is None if neither side is wanted."""
    for extr_type, wanted in SIDES.items():
        if wanted == sides:
            return extr_type
    return None


def middle_of(control: PhiControl) -> float:
    """Where the high side begins: a fitted control's median, or else its least relevant point."""
    values, relevances, _ = control.points.T
    if control.method == "extremes":
        return values.item(len(values) // 2)
    return values.item(relevances.argmin())


def curve_of(control: PhiControl) -> Curve:
    """A control's curve, which the package may use but which is no part of the public class."""
    return control._curve  # noqa: SLF001 (the class is this module's own)


def as_control(control: Any, name: str) -> PhiControl:
    """Return an argument as a control, for callers that need its points."""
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
        "phi_control(y), or from points with phi_control(method='range', control_pts=...). For "
        "one from R, save it as JSON and read it with PhiControl.from_dict."
    )


def as_relevance(ph: Any, name: str) -> Function:
    """Return an argument as a control, or as it is if it is the user's own function."""
    if isinstance(ph, PhiControl):
        return ph
    if not callable(ph):
        return as_control(ph, name)

    # phi.py imports this file, so this import cannot stand at the top.
    from .phi import phi

    if ph is phi:
        raise ValueError(
            f"{name} is the function phi itself, which would fit anew on whatever it is "
            "given. Pass a control, such as phi_control(y_train)."
        )
    return ph


def checked_coef(coef: float, *, asym: bool) -> float:
    coef = number(coef, "coef", low=0)
    if asym and coef == 0:
        raise ValueError("coef=0 leaves the adjusted boxplot without fences. Use a coef above 0.")
    return coef


def unboxed(value: Any) -> Any:
    """A value from R as plain Python, in which a vector of one item becomes that item.

    R has no scalars. jsonlite writes them as lists of one, and rdata reads them as arrays.
    """
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list) and len(value) == 1:
        return value[0]
    return value


def _saved_points(saved: Mapping[str, Any]) -> Floats:
    """The flat points of a saved control, checked against its "npts" if it has one."""
    flat = as_floats(saved["control.pts"], "control.pts").ravel()
    if "npts" in saved and saved["npts"] != len(flat) / 3:
        raise ValueError(
            f"control.pts has {len(flat)} numbers, but npts is {saved['npts']!r}. It needs "
            "a value, a relevance and a slope for each point."
        )
    return flat


def _saved_sides(saved: Mapping[str, Any], relevances: Floats) -> tuple[bool, ...]:
    """The flags for the low and the high side of a saved control. Only a boxplot's has any."""
    if "sides" in saved:
        allowed = [list(sides) for sides in SIDES.values()]
        if saved["sides"] not in allowed:
            raise ValueError(f"sides must be two flags, low and high, not {saved['sides']!r}.")
    if saved["method"] != "extremes":
        return ()
    if "sides" in saved:
        return tuple(saved["sides"])
    # The points are the low end, the median and the high end. A wanted end has relevance 1.
    at_ends = relevances[::2]
    return tuple(at_ends == 1)


def _single_number(value: object, name: str) -> float:
    """A number, which may come as an array or tensor of one item, as a scaler's mean does."""
    array = as_floats(value, name).squeeze()
    # An empty index takes the scalar out of an array without dimensions, and leaves others alone.
    return number(array[()], name)


def _rounding_at_jumps(points: Floats, centre: float, spread: float) -> float:
    """How far standardising in float32 may move a value at which relevance jumps, in spreads."""
    values, relevances, _ = points.T
    is_jump = (np.diff(values) == 0) & (np.diff(relevances) != 0)
    jumps = values[1:][is_jump]
    # Standardising rounds the value and the centre, and then a few results of their difference.
    rounded_sizes = (abs(jumps) + abs(centre)) / 2 + 2 * abs(jumps - centre)
    moved = rounded_sizes.max(initial=0) / spread * float(np.finfo(np.float32).eps)
    return moved if moved < _MOST_ROUNDING else 0.0


def _check_points(flat: Floats, method: str) -> None:
    numbers = flat.tolist()
    values = numbers[0::3]
    relevances = numbers[1::3]
    if not numbers or len(numbers) % 3 != 0:
        fault = "must hold a value, a relevance and a slope for each of one or more points"
    elif not np.isfinite(flat).all():
        fault = "must be finite, with none missing"
    elif min(relevances) < 0 or max(relevances) > 1:
        fault = "must have relevances from 0 to 1 in the second column"
    elif values != sorted(values):
        fault = "must be sorted by value"
    elif method == "range" and len(set(values)) < len(values):
        fault = "has duplicate values in the first column; keep one row for each value"
    else:
        return
    raise ValueError(f"control_pts {fault}. Got {np.array2string(flat, threshold=30)}.")


def warn_of_differences(control: PhiControl, sample: Floats | None = None) -> None:
    """Warn where this control's relevance is, on purpose, not IRon's.

    `sample` is the target that the control was fitted on, if that is known.
    """
    if control.as_iron:
        return
    if high_on_median(control.points):
        _warn_of_high_on_median(control.points[1, 0], sample)
        return
    where = excursion(curve_of(control))
    if where is not None:
        warn(
            f"The curve through control_pts leaves [0, 1]: {where}. It is clipped, where "
            "IRon's is not. Give slopes of 0 in a third column to stay inside, or pass "
            "as_iron=True for IRon's numbers."
        )


def _warn_of_high_on_median(median: float, sample: Floats | None) -> None:
    place = f"the median ({median:g})"
    if sample is not None:
        share = np.count_nonzero(sample == median) / len(sample)
        place += f", which {share:.1%} of the target equals"
    warn(
        f"The high control point falls on {place}. Relevance is 0 "
        "there and 1 right above it, where IRon gives the median 1 too. Set your own points "
        "with method='range', or pass as_iron=True for IRon's numbers."
    )
