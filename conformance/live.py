"""The real R, taking and giving the fixtures' encoding."""

from typing import Any

import numpy as np

from iron_py.verify.r import RError

from . import port
from .bridge import NA, r
from .functions import FUNCTIONS
from .values import encode

#: R's NA is told from its NaN by these bits.
_LOW_BITS = 2**32 - 1


def call(name: str, args: dict) -> dict:
    """What R gives for encoded arguments: {"value": ...} or {"error": message}."""
    r.version(package := FUNCTIONS[name][0])
    try:
        source = f"do.call(getFromNamespace('{name}', '{package}'), args)"
        return {"value": evaluate(source, {"args": {"list": unfused(name, args)}})}
    except RError as error:
        return {"error": str(error)}


def unfused(name: str, args: dict) -> dict:
    """Hand a fused build the plain relevances, as a last bit can cross a cut-off."""
    if name in ("ser", "sera") and args.get("ph") and "phi.trues" not in args and r.is_fused():
        plain = port.call("phi", {"y": args["trues"], "phi.parms": args["ph"]}, as_iron=True)
        return args | {"phi.trues": plain.get("value")}
    return args


def evaluate(expression: str, variables: dict) -> Any:
    return _encoded(r.run(expression, **variables))


def formals(name: str) -> dict[str, str]:
    """Each argument's default as R source, empty where it has none."""
    function = f"getFromNamespace('{name}', '{FUNCTIONS[name][0]}')"
    return r.run(f"lapply(formals({function}), deparse1)")


def _encoded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _encoded(item) for name, item in value.items()}
    if isinstance(value, str):
        return value
    numbers = np.atleast_1d(value)
    is_na = np.isnan(numbers) & ((numbers.view(np.int64) ^ NA.view(np.int64)) & _LOW_BITS == 0)
    items = ["NA" if na else item for na, item in zip(is_na, encode(numbers), strict=True)]
    return items if np.ndim(value) else items[0]
