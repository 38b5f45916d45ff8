"""`verify`'s tolerances, and the comparisons that only fixtures need: errors and random rows."""

import math

import numpy as np

from iron_py.verify import tolerances
from iron_py.verify.tolerances import Outcome, Tolerance, floats

# Chance alone exceeds this in about one statistic in a million.
TOLERANCES = tolerances.TOLERANCES | {"rows": Tolerance(5, "standard errors")}
#: The least standard error, so that a statistic that never varies may differ by rounding.
_LEAST_ERROR = 1e-12


def distance(function: str, args: Outcome, found: Outcome, wanted: Outcome) -> float:
    """The largest difference of two outcomes, on the function's scale. Any two errors agree."""
    if "error" in found or "error" in wanted:
        return 0.0 if "error" in found and "error" in wanted else math.inf
    if function == "rows":
        return _standard_errors(found["value"], wanted["value"])
    return tolerances.distance(function, args, found, wanted)


def agree(
    function: str, args: Outcome, found: Outcome, wanted: Outcome, fused: bool = False
) -> bool:
    if function == "rows":
        limit = TOLERANCES["rows"].limit
    else:
        limit = tolerances.limit(function, fused=fused)
    return distance(function, args, found, wanted) <= limit


def _standard_errors(found: Outcome, wanted: Outcome) -> float:
    if list(found) != list(wanted):
        return math.inf
    a, b = (np.array([floats(pair) for pair in side.values()]).T for side in (found, wanted))
    gaps = np.abs(a[0] - b[0]) / np.maximum(np.hypot(a[1], b[1]), _LEAST_ERROR)
    return float(np.nan_to_num(gaps, nan=math.inf).max())
