"""How close is close enough. Every comparison with R goes through this file."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base.types import Floats


class Tolerance(NamedTuple):
    limit: float
    #: "absolute", "relative" to R's value, or as a share of the "range" of the input.
    scale: str


_POINTS, _METRIC = Tolerance(1e-12, "range"), Tolerance(1e-12, "relative")
TOLERANCES = {
    "mc": Tolerance(1e-13, "absolute"),
    "boxplot.stats": _POINTS,
    "adjboxStats": _POINTS,
    "phi.control": _POINTS,
    "phi.extremes": _POINTS,
    "phi.range": _POINTS,
    "phi": Tolerance(0, "absolute"),
    **dict.fromkeys(["ser", "sera", "eval.stats", "mae", "mse", "rmse"], _METRIC),
    **dict.fromkeys(["corr", "bias", "variance"], _METRIC),
    **dict.fromkeys(["util", "EvalRegressMetrics"], Tolerance(1e-12, "absolute")),
    "distances": _METRIC,
    **dict.fromkeys(["neighbours", "sizes"], Tolerance(0, "absolute")),
}
#: Where a sum cancels, as in the `bias` of a least-squares fit, what is left is rounding, and has
#: no relative accuracy. `verify` then takes the difference of a power of both answers, as a share
#: of the size of what was rounded. Each entry is that scale's name, the power, and the size.
ROUNDING: dict[str, tuple[str, float, Callable[[Floats, Floats], Any]]] = {
    "bias": ("of MAE, as roots", 0.5, lambda y, preds: np.abs(preds - y).mean()),
    "variance": ("of max, as roots", 0.5, lambda y, preds: np.abs(preds).max()),
    "corr": ("of max/sd", 1, lambda *both: sum(np.abs(x).max() / x.std() for x in both)),
    "tloss": ("of max", 1, lambda y, preds: np.abs(y).max()),
}
ROUNDING_LIMIT = 1e-15
#: How far fused arithmetic may move phi. SERA jumps where phi crosses a cut-off, so such a build
#: is handed the relevances, and must then meet the usual tolerance.
FUSED_PHI = 1e-14
FUSED = (
    "This IRon was compiled to fuse multiplications with additions, so its phi may differ by "
    f"{FUSED_PHI:g}. Its SER and SERA were computed from iron_py's relevances."
)
_SPECIAL = {"NA": math.nan, "NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}
#: Arguments by name, or {"value": ...}.
Outcome: TypeAlias = Mapping[str, Any]
#: Parts of a result that must be equal whatever the function's tolerance.
EXACT = ("n", "npts", "out", "thrs")


def floats(encoded: Any) -> Floats:
    """A vector of doubles, from numbers in any form or from the fixtures' encoding."""
    if isinstance(encoded, list):
        encoded = [_SPECIAL.get(item, item) for item in encoded]
    return np.array(_SPECIAL[encoded] if isinstance(encoded, str) else encoded, dtype=float).ravel()


def limit(function: str, fused: bool = False) -> float:
    """`fused` says that R was compiled to fuse multiplications with additions."""
    return FUSED_PHI if fused and function == "phi" else TOLERANCES[function].limit


def distance(function: str, args: Outcome, found: Outcome, wanted: Outcome) -> float:
    """The largest difference of two outcomes, on the function's scale."""
    scale: Any = TOLERANCES[function].scale
    if scale == "range":
        sample = args.get("x", args.get("y"))
        sample = floats(sample) if isinstance(sample, list | np.ndarray) else np.zeros(0)
        sample = sample[np.isfinite(sample)]
        scale = float(np.ptp(sample)) if len(sample) else 0.0
    return _distance(found["value"], wanted["value"], 1.0 if scale == "absolute" else scale)


def _distance(found: Any, wanted: Any, scale: Any, part: str = "") -> float:
    if isinstance(wanted, dict) and isinstance(found, dict):
        if list(found) != list(wanted):
            return math.inf
        return max(_distance(found[key], wanted[key], scale, key) for key in wanted)
    if isinstance(wanted, dict):  # R names even a lone model's score, where we give a number.
        wanted = list(wanted.values())
    if isinstance(found, dict) or part == "method":
        return 0.0 if found == wanted else math.inf
    a, b = floats(found), floats(wanted)
    if a.shape != b.shape:
        return math.inf
    scales = np.abs(b) if scale == "relative" else np.full(len(b), 0.0 if part in EXACT else scale)
    if part == "control.pts":
        scales[1::3] = scales[2::3] = 0  # Relevances and slopes must be exactly equal.
    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(np.abs(a - b) / scales, nan=math.inf, posinf=math.inf)
    return float(gaps[(a != b) & ~(np.isnan(a) & np.isnan(b))].max(initial=0))
