"""UBL and uba as R expressions that give plain values. docs/contributing.md describes each."""

from importlib.resources import files

from . import live
from .summaries import summary

#: The R packages that each function needs.
PACKAGES = {
    "util": ("uba",),
    "EvalRegressMetrics": ("UBL", "uba"),
    **dict.fromkeys(["sizes", "distances", "neighbours", "rows"], ("UBL",)),
}

_DEFINITIONS = (
    files("iron_py.verify").joinpath("ubl.R").read_text()
    + """
EvalRegressMetrics <- function(y, ypred, phi.parms, event.thr) {
  scores <- UBL::EvalRegressMetrics(y, ypred, util(y, ypred, phi.parms)$u, thr = event.thr,
                                    control.parms = phi.parms)
  list(P = scores$precPhi, R = scores$recPhi)
}

distances <- function(dat, ...) c(UBL::distances(ncol(dat) + 1, cbind(dat, y = 0), ...))
neighbours <- function(dat, ...) c(t(UBL::neighbours(ncol(dat) + 1, cbind(dat, y = 0), ...)))

rows <- function(method, dat, runs, ...) {
  set.seed(1)
  tables <- lapply(seq_len(runs), function(run) cbind(resample(method, dat, ...), run))
  sapply(names(tables[[1]]), simplify = FALSE, function(name)
    unlist(lapply(tables, function(table) as.numeric(as.vector(table[[name]])))))
}
"""
)


def call(name: str, args: dict) -> dict:
    """What R gives for encoded arguments: {"value": ...} or {"error": message}."""
    return evaluate(name, args, "again()")


def evaluate(name: str, args: dict, expression: str) -> dict:
    """The outcome of an expression that sees the arguments, and `again(...)`.

    That makes the call, with the arguments given to it in place of the case's own.
    """
    outcome = live.evaluate(
        f"""{{{_DEFINITIONS}
        again <- function(...) do.call({name}, replace(arguments, ...names(), list(...)))
        tryCatch(list(value = suppressWarnings(with(arguments, {expression}))),
                 error = function(e) list(error = conditionMessage(e)))}}""",
        {"arguments": {"list": args}},
    )
    if name == "rows" and "value" in outcome:
        return {"value": summary(args["dat"]["frame"], outcome["value"])}
    return outcome
