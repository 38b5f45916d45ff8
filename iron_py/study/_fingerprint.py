"""A digest of a task, by which a study knows its finished work."""

import hashlib
from collections.abc import Mapping
from functools import partial
from sys import modules
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd

_PLAIN = (str, int, float, list, tuple, dict, np.ndarray, pd.DataFrame)


def fingerprint(value: Any) -> str:
    """A digest that is the same in every process, and changes with data, settings or code."""
    return hashlib.sha256(repr(_describe(value)).encode()).hexdigest()[:32]


def _describe(value: Any) -> Any:
    # A pickle will not do: it names a user's class without its code, holds the state of a SciPy
    # distribution's generator, and depends on how pandas happens to store a frame.
    match value:
        case str() | bytes() | int() | float() | None:
            return value
        case list() | tuple():
            return [_describe(item) for item in value]
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case Mapping():
            return [_describe(item) for item in value.items()]
        case pd.DataFrame():
            levels = [getattr(dtype, "categories", pd.Index([])).tolist() for dtype in value.dtypes]
            rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
            return _describe([list(value.columns), list(map(str, value.dtypes)), levels, rows])
        case partial():
            return _describe([value.func, value.args, value.keywords])
        case CodeType():
            return _describe([value.co_code, value.co_consts, value.co_names])
        case type() | FunctionType():
            package = modules.get(value.__module__.partition(".")[0])
            version = getattr(package, "__version__", None)
            return value.__module__, value.__qualname__, version or _describe(_code(value))
    if hasattr(value, "get_params"):
        return _describe([type(value), value.get_params(deep=False)])
    if hasattr(value, "rvs"):
        return _describe(value.rvs(size=256, random_state=0))
    return joblib.hash(value)


def _code(value: type | FunctionType) -> list[Any]:
    """What a user's own class or function does, as far as it can be seen from outside."""
    if isinstance(value, type):
        own = [item for item in vars(value).values() if isinstance(item, FunctionType)]
        settings = [v for k, v in vars(value).items() if k[0] != "_" and isinstance(v, _PLAIN)]
        return [own, settings, [base for base in value.__bases__ if base is not object]]
    seen = [cell.cell_contents for cell in value.__closure__ or ()]
    seen += [value.__globals__.get(name) for name in value.__code__.co_names]
    settings = [item for item in seen if isinstance(item, _PLAIN)]
    helpers = [item.__code__ for item in seen if isinstance(item, FunctionType)]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, settings, helpers]
