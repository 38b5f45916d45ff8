# Evaluates what r.py asks for, until its standard input closes. Doubles cross in binary files.
options(mc_doScale_quiet = TRUE, useFancyQuotes = FALSE, device = function() pdf(NULL))

local({
  path <- function(name) file.path(commandArgs(TRUE)[1], name)
  text <- function(words) {
    codes <- utf8ToInt(enc2utf8(words))
    c(length(codes), codes)
  }
  # A value as doubles: its kind (0 text, 1 list, 2 numbers), its length, its names, its items.
  flat <- function(x) {
    if (is.character(x)) return(c(0, text(x[1])))
    labels <- if (any(nzchar(names(x)))) names(x)
    items <- if (is.list(x)) unlist(lapply(x, flat), use.names = FALSE) else as.double(x)
    c(if (is.list(x)) 1 else 2, length(x), length(labels), unlist(lapply(labels, text)), items)
  }
  requests <- file("stdin", "r")
  while (length(marker <- readLines(requests, n = 1))) {
    doubles <- readBin(path("doubles"), "double", file.size(path("doubles")) / 8)
    given <- list(.doubles = function(start, count) doubles[start + seq_len(count)])
    answer <- tryCatch(
      list(value = suppressWarnings(eval(parse(path("request.R")), given, globalenv()))),
      error = function(e) list(error = conditionMessage(e))
    )
    writeBin(as.double(flat(answer)), path("answer"))
    cat("\n", marker, "\n", sep = "")
    flush(stdout())
  }
})
