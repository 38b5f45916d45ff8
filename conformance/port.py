"""iron_py behind R's names, taking and giving the fixtures' encoding."""

import inspect
import warnings
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

import iron_py
from iron_py.verify.tolerances import floats

from . import port_ubl
from .functions import FUNCTIONS, python_name
from .values import encode


def call(name: str, args: dict, as_iron: bool = False, **options: Any) -> dict:
    """{"value": ...} or {"error": message}, and "warnings". Other exceptions are bugs."""
    function = port_ubl.FUNCTIONS.get(name) or getattr(iron_py, FUNCTIONS[name][1])
    arguments = {python_name(key): _to_python(value, as_iron) for key, value in args.items()}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", iron_py.RelevanceWarning)
        try:
            if as_iron:
                arguments |= _as_iron(function, arguments)
            outcome = {"value": from_python(function(**arguments, **options), name)}
        except ValueError as error:
            outcome = {"error": str(error)}
    return outcome | {"warnings": [str(warning.message) for warning in caught]}


def _as_iron(function: Any, arguments: dict) -> dict:
    if "as_iron" in inspect.signature(function).parameters:
        return {"as_iron": True}
    if function is port_ubl.util:
        return {"as_uba": True}
    if function is iron_py.phi and "phi_parms" not in arguments:
        return {"phi_parms": iron_py.phi_control(arguments["y"], as_iron=True)}
    return {}


def _to_python(value: Any, as_iron: bool) -> Any:
    match value:
        case {"list": items}:
            mapping = {key: _to_python(item, as_iron) for key, item in items.items()}
            if "npts" not in mapping:
                return mapping
            return mapping | {"npts": int(mapping["npts"][0]), "as_iron": as_iron}
        case {"frame": columns}:
            return pl.DataFrame({name: _to_python(item, as_iron) for name, item in columns.items()})
        case {"matrix": rows}:
            return np.array([floats(row) for row in rows])
        case {"factor": labels}:
            return pl.Series(map(str, labels), dtype=pl.Categorical)
        case {"text": plain} | {"formula": plain}:
            return plain
    return floats(value) if isinstance(value, list) else value


def from_python(value: Any, name: str) -> Any:
    match value:
        case iron_py.PhiControl():
            method = {"method": value.method} if name == "phi.control" else {}
            return method | {"npts": [value.npts], "control.pts": encode(value.control_pts)}
        case iron_py.BoxStats():
            unreported = "fence" if name == "boxplot.stats" else None
            names = [field.name for field in fields(value) if field.name != unreported]
            return {key: encode(getattr(value, key)) for key in names}
        case iron_py.SeraResult():
            return {
                key: from_python(getattr(value, key), name) for key in ("sera", "errors", "thrs")
            }
        case dict():
            return {key: from_python(item, name) for key, item in value.items()}
    return encode(value)
