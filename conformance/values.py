"""R's values in JSON. docs/contributing.md describes the encoding."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def encode(numbers: Any) -> list:
    """Doubles that round-trip. Whole ones drop their ".0", which is much of a fixture's size."""
    return [_encode(float(number)) for number in np.ravel(numbers)]


def _encode(number: float) -> float | str:
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def resolve(value: Any, data: Mapping[str, list], results: Mapping[str, Any]) -> Any:
    """Replace references to stored inputs and to other cases' results."""
    match value:
        case {"data": name}:
            return data[name]
        case {"result": name}:
            result = results[name]
            return {"list": result} if isinstance(result, dict) else result
        case dict():
            return {key: resolve(item, data, results) for key, item in value.items()}
    return value
