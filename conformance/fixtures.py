"""The golden files: reading them, and replaying them on iron_py. None of this needs R."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from . import port
from .tolerances import agree
from .values import resolve

FOLDER = Path(__file__).parents[1] / "fixtures"
FORMAT_VERSION = 1
#: The differences under which `as_iron=True` gives R's number. For uba, that is `as_uba`.
REPRODUCIBLE = ("outside-unit-range", "median-marked-extreme", "low-side-utility", "zero-tolerance")


@cache
def read(name: str) -> Any:
    document = json.loads((FOLDER / name).read_text(encoding="utf-8"))
    if document["format_version"] != FORMAT_VERSION:
        raise ValueError(f"fixtures/{name} is not of format {FORMAT_VERSION}. Generate it again.")
    return document


def stored() -> list[dict]:
    return [case for name in read("manifest.json")["files"] for case in read(name)["cases"]]


def resolved() -> list[dict]:
    """Every case, with its references replaced by their values."""
    data, results = read("data.json")["data"], {c["id"]: c["iron"].get("value") for c in stored()}
    return [case | {"args": resolve(case["args"], data, results)} for case in stored()]


def faults(case: dict) -> list[str]:
    """What iron_py gets wrong on a case: by default, and under `as_iron=True`."""
    function, args, iron = case["function"], case["args"], case["iron"]
    ours, found = case.get("ours", iron), []
    outcome = port.call(function, args, **ours.get("options", {}))
    if not agree(function, args, outcome, ours):
        found.append(f"gave {outcome}, not {ours}")
    elif "ours" in case and ours.get("error", "") not in outcome.get("error", ""):
        found.append(f"the error {outcome['error']!r} lacks {ours['error']!r}")
    if ours.get("warning", "") not in " ".join(outcome["warnings"]):
        found.append(f"no warning says {ours['warning']!r}")
    reproducible = case.get("difference") in REPRODUCIBLE and "error" not in ours
    # Random rows are slow to make, and `as_iron` does not touch them.
    if reproducible or ("difference" not in case and function != "rows"):
        outcome = port.call(function, args, as_iron=True)
        if not agree(function, args, outcome, iron):
            found.append(f"with as_iron=True gave {outcome}, not {iron}")
    return found
