"""UBL and uba as R expressions that give plain values. docs/porting.md describes each."""

from . import live
from .summaries import summary

#: The R packages that each function needs.
PACKAGES = {
    "util": ("uba",),
    "EvalRegressMetrics": ("UBL", "uba"),
    **dict.fromkeys(["sizes", "distances", "neighbours", "rows"], ("UBL",)),
}

_DEFINITIONS = """
util <- function(y, ypred, phi.parms = uba::phi.control(y, method = "extremes"), tloss, ...) {
  loss <- uba::loss.control(y)
  if (!missing(tloss)) loss$tloss <- tloss
  score <- function(metric, each = FALSE) as.vector(uba::util(
    ypred, y, phi.parms, loss, uba::util.control(umetric = metric, ...), return.uv = each))
  c(list(u = score("MU", TRUE)), sapply(c("MU", "NMU", "P", "R", "Fm"), score, simplify = FALSE))
}
EvalRegressMetrics <- function(y, ypred, phi.parms, event.thr) {
  scores <- UBL::EvalRegressMetrics(y, ypred, util(y, ypred, phi.parms)$u, thr = event.thr,
                                    control.parms = phi.parms)
  list(P = scores$precPhi, R = scores$recPhi)
}

distances <- function(dat, ...) c(UBL::distances(ncol(dat) + 1, cbind(dat, y = 0), ...))
neighbours <- function(dat, ...) c(t(UBL::neighbours(ncol(dat) + 1, cbind(dat, y = 0), ...)))

resample <- function(method, dat, ...) {
  options <- list(...)
  if (is.numeric(options$C.perc)) options$C.perc <- as.list(options$C.perc)
  do.call(getExportedValue("UBL", method), c(list(y ~ ., dat), options))
}
# Too few neighbours can abort R, so such a call gets a process of its own.
apart <- function(...) {
  file <- tempfile()
  on.exit(unlink(file))
  saveRDS(list(resample, list(...)), file)
  script <- "f <- commandArgs(TRUE); job <- readRDS(f); saveRDS(do.call(job[[1]], job[[2]]), f)"
  failed <- system2(file.path(R.home("bin"), "Rscript"), shQuote(c("-e", script, file)),
                    stdout = FALSE, stderr = FALSE)
  if (failed) stop("R ended with a failure") else readRDS(file)
}
sizes <- function(method, y, x = seq_along(y), ...) {
  set.seed(1)
  given <- modifyList(list(thr.rel = if (method != "WERCSRegress") 0.5, k = 5), list(...))
  if (is.null(given$thr.rel)) return(list(total = nrow(resample(method, data.frame(x, y), ...))))
  ph <- if (is.null(given[["rel"]])) UBL::phi.control(y, method = "extremes")
        else UBL::phi.control(y, method = "range", control.pts = given[["rel"]])
  sorted <- sort(y)
  runs <- rle(UBL::phi(sorted, ph) >= given$thr.rel)
  last <- cumsum(runs$lengths)
  low <- sorted[last - runs$lengths + 1]
  # A noisy target may leave its bump, so rows carry its number. It varies, to have a range.
  tag <- findInterval(y, low) + seq_along(y) / length(y) / 1000
  tiny <- method %in% c("SmoteRegress", "SMOGNRegress") && min(runs$lengths) <= given$k
  new <- (if (tiny) apart else resample)(method, data.frame(tag, x, y), ...)
  list(low = low, high = sorted[last], rare = runs$values, before = runs$lengths,
       after = tabulate(round(as.numeric(new$tag)), length(low)), total = nrow(new))
}
rows <- function(method, dat, runs, ...) {
  set.seed(1)
  tables <- lapply(seq_len(runs), function(run) cbind(resample(method, dat, ...), run))
  sapply(names(tables[[1]]), simplify = FALSE, function(name)
    unlist(lapply(tables, function(table) as.numeric(as.vector(table[[name]])))))
}
"""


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
