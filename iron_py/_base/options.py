"""Checks of scalar options."""

import math
import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

_HUGE = sys.float_info.max


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return an option as a finite float in [low, high]."""
    # torch.compile can trace comparisons of an option, but not math.isfinite.
    if isinstance(value, (float, Real)) and max(low, -_HUGE) <= float(value) <= min(high, _HUGE):
        return float(value)
    span = f" from {low:g} to {high:g}" if high < math.inf else f" of at least {low:g}"
    raise ValueError(f"{name} must be a finite number{span * (low > -math.inf)}, not {value!r}.")


def whole_number(value: Any, name: str, low: int) -> int:
    if isinstance(value, int | np.integer) and value >= low:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}.")


def choice(value: Any, name: str, options: Collection[Any]) -> Any:
    """Return an option that is one of `options`."""
    if np.isscalar(value) and value in options:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")


def flag(value: Any, name: str) -> bool:
    return value if type(value) is bool else bool(choice(value, name, (True, False)))
