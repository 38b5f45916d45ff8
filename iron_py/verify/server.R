# Answers a request in the given folder for each line of standard input, and then echoes that line.
local({
  path <- function(name) file.path(commandArgs(TRUE)[1], name)
  answer <- source(commandArgs(TRUE)[2])$value
  requests <- file("stdin", "r")
  while (length(marker <- readLines(requests, n = 1))) {
    doubles <- readBin(path("doubles"), "double", file.size(path("doubles")) / 8)
    writeBin(answer(readLines(path("request.R")), doubles), path("answer"))
    while (sink.number()) sink()  # A sink, as from .Rprofile, would swallow the echo.
    cat("\n", marker, "\n", sep = "")
    flush(stdout())
  }
})
