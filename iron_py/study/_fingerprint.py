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


def fingerprint(value: Any) -> str:
    """A digest that is the same in every process. Edits to code are left to a `Task`'s probe."""
    return hashlib.sha256(repr([__version__, _describe(value)]).encode()).hexdigest()[:32]


def _describe(value: Any) -> Any:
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
        case pd.DataFrame():
            levels = [getattr(dtype, "categories", pd.Index([])).tolist() for dtype in value.dtypes]
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return _describe([list(value.columns), list(map(str, value.dtypes)), levels, rows])
        case PhiControl():
            return value.to_dict()
        case partial():
            return _describe([value.func, value.args, value.keywords])
    if hasattr(type(value), "get_params"):
        return type(value).__qualname__, _describe(value.get_params(deep=False))
    if hasattr(type(value), "rvs"):
        return _describe(value.rvs(size=_DRAWS, random_state=0))
    return getattr(value, "__qualname__", type(value).__qualname__)
