# uba's scores and UBL's sizes, as plain values.
util <- function(y, ypred, phi.parms = uba::phi.control(y, method = "extremes"), tloss, ...) {
  loss <- uba::loss.control(y)
  if (!missing(tloss)) loss$tloss <- tloss
  score <- function(metric, each = FALSE) as.vector(uba::util(
    ypred, y, phi.parms, loss, uba::util.control(umetric = metric, ...), return.uv = each))
  c(list(u = score("MU", TRUE)), sapply(c("MU", "NMU", "P", "R", "Fm"), score, simplify = FALSE))
}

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
