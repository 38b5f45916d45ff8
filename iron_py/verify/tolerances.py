"""How close is close enough. Every comparison with R goes through this file."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Floats

#: Arguments by name, or {"value": ...}.
type Outcome = Mapping[str, Any]


class Tolerance(NamedTuple):
    """The largest difference from R that still agrees, and the scale on which it is measured."""

    limit: float
    #: "absolute", "relative" to R's value, or as a share of the "range" of the input.
    scale: str


_POINTS = Tolerance(1e-12, "range")
_METRIC = Tolerance(1e-12, "relative")
_UTILITY = Tolerance(1e-12, "absolute")
_EQUAL = Tolerance(0, "absolute")
#: The tolerance of each function, by its name in R.
TOLERANCES = {
    "mc": Tolerance(1e-13, "absolute"),
    "boxplot.stats": _POINTS,
    "adjboxStats": _POINTS,
    "phi.control": _POINTS,
    "phi.extremes": _POINTS,
    "phi.range": _POINTS,
    "phi": _EQUAL,
    "ser": _METRIC,
    "sera": _METRIC,
    "eval.stats": _METRIC,
    "mae": _METRIC,
    "mse": _METRIC,
    "rmse": _METRIC,
    "corr": _METRIC,
    "bias": _METRIC,
    "variance": _METRIC,
    "util": _UTILITY,
    "EvalRegressMetrics": _UTILITY,
    "distances": _METRIC,
    "neighbours": _EQUAL,
    "sizes": _EQUAL,
}
#: Parts of a result that must be equal whatever the function's tolerance.
EXACT = ("n", "npts", "out", "thrs")

#: How far fused arithmetic may move phi. SERA jumps where phi crosses a cut-off, so such a build
#: is handed the relevances, and must then meet the usual tolerance.
FUSED_PHI = 1e-14
FUSED = (
    "This IRon was compiled to fuse multiplications with additions, so its phi may differ by "
    f"{FUSED_PHI:g}. Its SER and SERA were computed from iron_py's relevances."
)


class RoundingScale(NamedTuple):
    """A second scale for a metric whose sum may cancel, as the `bias` of a least-squares fit does.

    What is left of such a sum is rounding, and has no relative accuracy. `verify` then takes the
    difference of a power of both answers, as a share of the size of what was rounded.
    """

    #: What the report calls the scale.
    name: str
    power: float
    #: The size of what was rounded, given the targets and the predictions.
    size: Callable[[Floats, Floats], Any]

    def gap(self, theirs: float, ours: float, y: Floats, preds: Floats) -> float:
        """The difference of the two answers on this scale. It may be infinite or NaN."""
        with np.errstate(all="ignore"):
            return abs(theirs**self.power - ours**self.power) / self.size(y, preds)


def _mean_error(y: Floats, preds: Floats) -> Any:
    return np.abs(preds - y).mean()


def _largest_prediction(y: Floats, preds: Floats) -> Any:
    return np.abs(preds).max()


def _largest_target(y: Floats, preds: Floats) -> Any:
    return np.abs(y).max()


def _largest_in_deviations(y: Floats, preds: Floats) -> Any:
    return np.abs(y).max() / y.std() + np.abs(preds).max() / preds.std()


ROUNDING = {
    "bias": RoundingScale("of MAE, as roots", power=0.5, size=_mean_error),
    "variance": RoundingScale("of max, as roots", power=0.5, size=_largest_prediction),
    "corr": RoundingScale("of max/sd", power=1, size=_largest_in_deviations),
    "tloss": RoundingScale("of max", power=1, size=_largest_target),
}
ROUNDING_LIMIT = 1e-15

#: How the fixtures spell the numbers that JSON lacks.
_SPECIAL = {"NA": math.nan, "NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}


def floats(encoded: Any) -> Floats:
    """A vector of doubles, from numbers in any form or from the fixtures' encoding."""
    if isinstance(encoded, list):
        encoded = [_SPECIAL.get(item, item) for item in encoded]
    elif isinstance(encoded, str):
        encoded = _SPECIAL[encoded]
    return np.array(encoded, dtype=float).ravel()


def limit(function: str, *, fused: bool = False) -> float:
    """The largest `distance` that agrees. `fused` says whether R's arithmetic is fused."""
    if fused and function == "phi":
        return FUSED_PHI
    return TOLERANCES[function].limit


def distance(function: str, args: Outcome, found: Outcome, wanted: Outcome) -> float:
    """The largest difference of two outcomes, on the function's scale."""
    unit = _unit(TOLERANCES[function].scale, args)
    return _largest_gap(found["value"], wanted["value"], unit)


def _unit(scale: str, args: Outcome) -> float | None:
    """What differences are divided by. None stands for R's own value."""
    if scale == "relative":
        return None
    if scale == "absolute":
        return 1.0
    sample = args.get("x", args.get("y"))
    if not isinstance(sample, list | np.ndarray):
        return 0.0
    values = floats(sample)
    finite = values[np.isfinite(values)]
    return float(np.ptp(finite)) if len(finite) else 0.0


def _largest_gap(found: Any, wanted: Any, unit: float | None, part: str = "") -> float:
    """The largest difference of two values, or of their parts. `part` is their name, if any."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        # The order of the names is part of R's answer.
        if list(found) != list(wanted):
            return math.inf
        return max(_largest_gap(found[name], wanted[name], unit, name) for name in wanted)
    if isinstance(wanted, dict):
        # R names even a lone model's score, where we give a number.
        wanted = list(wanted.values())
    if isinstance(found, dict) or part == "method":
        return 0.0 if found == wanted else math.inf
    return _largest_gap_of_vectors(floats(found), floats(wanted), unit, part)


def _largest_gap_of_vectors(found: Floats, wanted: Floats, unit: float | None, part: str) -> float:
    if found.shape != wanted.shape:
        return math.inf
    with np.errstate(all="ignore"):
        gaps = np.abs(found - wanted) / _units(wanted, unit, part)
    gaps[np.isnan(gaps)] = math.inf
    both_missing = np.isnan(found) & np.isnan(wanted)
    differs = (found != wanted) & ~both_missing
    return float(gaps[differs].max(initial=0))


def _units(wanted: Floats, unit: float | None, part: str) -> Floats:
    """The unit of each number's difference. A unit of 0 makes any difference infinite."""
    if unit is None:
        units = np.abs(wanted)
    elif part in EXACT:
        units = np.zeros(len(wanted))
    else:
        units = np.full(len(wanted), unit)
    if part == "control.pts":
        # Each point is a value, a relevance and a slope, and the last two must be exactly equal.
        units[1::3] = 0
        units[2::3] = 0
    return units
