"""The real R, through rpy2. Doubles cross as doubles, never as text."""

import os
import shutil
from functools import cache
from importlib.util import find_spec
from typing import Any

from .functions import FUNCTIONS
from .values import SPECIAL, encode

_INSTALL = {
    "R": "Install R from https://cran.r-project.org (or: conda install -c conda-forge r-base), "
    "and put it on PATH or set R_HOME.",
    "rpy2": "With R on PATH, run: pip install rpy2 (or: conda install -c conda-forge rpy2).",
    "IRon": 'In R, run: install.packages("IRon")',
    "UBL": "docs/contributing.md says how to install it.",
    "uba": "docs/contributing.md says how to install it.",
}


class MissingError(Exception):
    def __init__(self, *names: str) -> None:
        super().__init__("\n".join(f"{name} is missing. {_INSTALL[name]}" for name in names))


@cache
def robjects() -> Any:
    if not (shutil.which("R") or os.environ.get("R_HOME")):
        raise MissingError("R", *(["rpy2"] if find_spec("rpy2") is None else []))
    os.environ["LANGUAGE"] = "en"  # R's error messages are stored
    try:
        from rpy2 import robjects
    except ImportError as error:
        raise MissingError("rpy2") from error
    robjects.r("options(mc_doScale_quiet = TRUE, useFancyQuotes = FALSE)")
    robjects.r("options(device = function() pdf(NULL))")
    return robjects


@cache
def version(package: str) -> str | None:
    """The version of "R" or of a package, which is then loaded; None if it is absent."""
    r = robjects().r
    if package == "R":
        return r("as.character(getRversion())")[0]
    # If attached, these two would mask IRon's phi and phi.control.
    load = "requireNamespace" if package in ("UBL", "uba") else "require"
    loaded = f"suppressMessages(suppressWarnings({load}('{package}', quietly = TRUE)))"
    if not r(f"isTRUE({loaded})")[0]:
        return None
    if package == "IRon":
        version("robustbase")
        version("scam")  # sera(pl = TRUE) fails unless it is attached
    return r(f"packageDescription('{package}')$Version")[0]


def versions() -> dict[str, str | None]:
    return {name: version(name) for name in ("R", "IRon", "robustbase", "UBL", "uba")}


def require_iron() -> None:
    if version("IRon") is None:
        raise MissingError("IRon")


@cache
def function(name: str) -> Any:
    version(package := FUNCTIONS[name][0])
    return robjects().r(f"getFromNamespace('{name}', '{package}')")


@cache
def _helper(source: str) -> Any:
    return robjects().r(source)


def call(name: str, args: dict) -> dict:
    """What R gives for encoded arguments: {"value": ...} or {"error": message}."""
    attempt = _helper(
        """function(f, args) tryCatch(list(value = suppressWarnings(do.call(f, args))),
                                      error = function(e) list(error = conditionMessage(e)))"""
    )
    return from_r(attempt(function(name), to_r({"list": args})))


def evaluate(expression: str, variables: dict) -> Any:
    run = _helper("function(text, variables) eval(str2lang(text), variables, globalenv())")
    return from_r(run(expression, to_r({"list": variables})))


def formals(name: str) -> dict[str, str]:
    """Each argument's default as R source, empty where it has none."""
    defaults = _helper("function(f) lapply(formals(f), deparse1)")
    return from_r(defaults(function(name)))


def to_r(value: Any) -> Any:
    ro = robjects()
    match value:
        case None:
            return ro.NULL
        case bool() | str():
            return (ro.BoolVector if isinstance(value, bool) else ro.StrVector)([value])
        case {"list": items}:
            return ro.ListVector({key: to_r(item) for key, item in items.items()})
        case {"frame": columns}:
            return ro.r["as.data.frame"](to_r({"list": columns}))
        case {"matrix": rows}:
            cells = to_r([cell for row in rows for cell in row])
            return ro.r["matrix"](cells, nrow=len(rows), byrow=True)
        case {"factor": labels}:
            return ro.r["factor"](to_r(labels))
        case {"text": words}:
            return ro.StrVector(words)
        case {"formula": text}:
            return ro.Formula(text)
    items = value if isinstance(value, list) else [value]
    return ro.FloatVector([ro.NA_Real if x == "NA" else float(SPECIAL.get(x, x)) for x in items])


def from_r(value: Any) -> Any:
    ro = robjects()
    names = None if value.names is ro.NULL or not any(value.names) else list(value.names)
    if isinstance(value, ro.ListVector):
        return {name: from_r(item) for name, item in zip(names or [], value, strict=True)}
    if isinstance(value, ro.StrVector):
        return value[0]
    is_na = _helper("function(x) is.na(x) & !is.nan(x)")(value)
    numbers = encode(list(ro.r["as.double"](value)))
    numbers = ["NA" if na else number for na, number in zip(is_na, numbers, strict=True)]
    return dict(zip(names, numbers, strict=True)) if names else numbers
