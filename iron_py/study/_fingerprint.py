"""A digest of a task's data and settings, under which a study keeps its result."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._relevance.control import PhiControl

#: A SciPy distribution's state differs between processes, so this many seeded draws describe it.
_DRAWS = 256
#: How many hexadecimal digits of the digest are kept for a file's name.
_DIGITS = 32


def fingerprint(value: Any) -> str:
    """A digest that is the same in every process.

    It cannot see edits to a learner's code. A task's probe detects those.
    """
    text = repr([__version__, _describe(value)])
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGITS]


def _describe(value: Any) -> Any:
    """`value` as plain Python values, whose `repr` holds no memory address."""
    match value:
        case str() | int() | float() | None:
            return value
        case np.generic():
            return value.item()
        case np.ndarray() if value.dtype != object:
            return hashlib.sha256(value.tobytes()).hexdigest()
        case list() | tuple() | range() | np.ndarray():
            return [_describe(item) for item in value]
        case Mapping():
            return [_describe(item) for item in value.items()]
    return _describe_object(value)


def _describe_object(value: Any) -> Any:
    """The description of anything but a scalar or a plain container."""
    if isinstance(value, pd.DataFrame):
        return _describe_frame(value)
    if isinstance(value, PhiControl):
        return value.to_dict()
    if isinstance(value, partial):
        return _describe([value.func, value.args, value.keywords])
    kind = type(value)
    if hasattr(kind, "get_params"):  # It is an estimator.
        return kind.__qualname__, _describe(value.get_params(deep=False))
    if hasattr(kind, "rvs"):  # It is a SciPy distribution.
        return _describe(value.rvs(size=_DRAWS, random_state=0))
    return getattr(value, "__qualname__", kind.__qualname__)


def _describe_frame(frame: Any) -> Any:
    types = []
    levels = []
    for dtype in frame.dtypes:
        types.append(str(dtype))
        categories = getattr(dtype, "categories", pd.Index([]))
        levels.append(categories.tolist())
    row_hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return _describe([list(frame.columns), types, levels, row_hashes])
