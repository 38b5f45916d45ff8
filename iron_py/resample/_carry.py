"""Finding the columns that a resampler's `carry` stands for."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

#: Columns by name or position.
type Carry = str | int | Sequence[str | int] | None

_NO_MASKS = "Pass the columns' names or positions, such as np.flatnonzero(mask) for a mask."


def carried_positions(carry: Any, names: list[Any]) -> list[int]:
    """The positions, among columns with these `names`, of those that `carry` stands for."""
    if carry is None:
        return []
    keys = _as_list(carry)
    has_booleans = any(isinstance(key, bool | np.bool_) for key in keys)
    if isinstance(carry, Mapping) or has_booleans:
        raise ValueError(f"carry cannot be a mask or a mapping. {_NO_MASKS}")
    positions = [_position(key, names) for key in keys]
    # A mask of zeros and ones would otherwise pass for the first two columns.
    numbers = [key for key in keys if isinstance(key, Real)]
    if len(set(numbers)) < len(numbers):
        raise ValueError(f"carry repeats a position, as a mask of 0 and 1 would. {_NO_MASKS}")
    return positions


def _as_list(carry: Any) -> list[Any]:
    if isinstance(carry, np.ndarray):
        carry = carry.tolist()
    if isinstance(carry, Iterable) and not isinstance(carry, str | bytes):
        return list(carry)
    return [carry]


def _position(key: Any, names: list[Any]) -> int:
    """The one column that has `key` as its name or as its position."""
    found = set()
    # An array is not hashable. It would be compared with each name cell by cell.
    if isinstance(key, Hashable):
        found = {position for position, name in enumerate(names) if name == key}
    if isinstance(key, int | np.integer) and -len(names) <= key < len(names):
        found.add(int(key) % len(names))
    if len(found) != 1:
        raise ValueError(
            f"carry has {key!r}, which must be the name or position of exactly one column. "
            f"Choose from {names}, or give the columns distinct names of text."
        )
    return found.pop()
