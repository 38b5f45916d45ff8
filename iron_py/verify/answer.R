# The function that evaluates one request. Its numbers come and go as doubles, to keep every bit.
options(mc_doScale_quiet = TRUE, useFancyQuotes = FALSE, device = function() pdf(NULL))

function(request, doubles) {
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
  given <- list(.doubles = function(start, count) doubles[start + seq_len(count)])
  as.double(flat(tryCatch(
    list(value = suppressWarnings(eval(str2expression(request), given, globalenv()))),
    error = function(e) list(error = conditionMessage(e))
  )))
}
