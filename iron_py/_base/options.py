"""Checks of scalar options. Each returns the option, or raises an error that names it."""

import math
import sys
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

_LARGEST_FLOAT = sys.float_info.max


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return an option as a finite float from `low` to `high`."""
    if isinstance(value, (float, Real)):
        result = float(value)
        # torch.compile can trace comparisons of an option, but not math.isfinite.
        is_finite = -_LARGEST_FLOAT <= result <= _LARGEST_FLOAT
        if is_finite and low <= result <= high:
            return result
    raise ValueError(f"{name} must be {_numbers_between(low, high)}, not {value!r}.")


def _numbers_between(low: float, high: float) -> str:
    if low == -math.inf:
        return "a finite number"
    if high == math.inf:
        return f"a finite number of at least {low:g}"
    return f"a finite number from {low:g} to {high:g}"


def whole_number(value: Any, name: str, low: int) -> int:
    """Return an option as an int of at least `low`."""
    if isinstance(value, int | np.integer) and value >= low:
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {low}, not {value!r}.")


def choice(value: Any, name: str, options: Collection[Any]) -> Any:
    """Return an option that is one of `options`."""
    if np.isscalar(value) and value in options:
        return value
    listed = ", ".join(repr(option) for option in options)
    raise ValueError(f"{name} must be one of {listed}, not {value!r}.")


def flag(value: Any, name: str) -> bool:
    """Return an option as a bool. NumPy's booleans, 0 and 1 are accepted too."""
    if isinstance(value, bool):
        return value
    return bool(choice(value, name, options=(True, False)))
