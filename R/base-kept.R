# A matrix or a graph that stays in the core between jobs, at half the size that it would have in R.
# Jobs take it for the real thing, and R can ask for its size and rows. It never outlives one call.

# `pointer` is what a job returned that was asked to `keep` its result, and `...` what else it said
# of it. A graph knows the sum of its edges' `weight`, and has no rows to give.
new_kept <- function(pointer, dim, run, ...) {
  structure(list(pointer = pointer, dim = dim, run = run, ...), class = "cantons_kept")
}

is_kept <- function(x) inherits(x, "cantons_kept")

total_weight <- function(graph) if (is_kept(graph)) graph$weight else sum(graph@x)

#' @export
dim.cantons_kept <- function(x) x$dim

#' @export
`[.cantons_kept` <- function(x, i, j, drop = FALSE) {
  stopifnot(missing(j), !drop)
  named_rows(x, i, NULL)
}

# Some rows of a matrix or a kept one, with other `dimnames`.
named_rows <- function(x, rows, dimnames) {
  if (is.matrix(x)) {
    taken <- x[rows, , drop = FALSE]
    dimnames(taken) <- dimnames
    return(taken)
  }
  absent <- which(is.na(rows))
  rows <- replace(as.integer(rows), absent, 1L)
  taken <- call_core("take_rows", values = x, rows = rows, dimnames = dimnames, run = x$run)
  # Even an empty assignment would copy them.
  if (length(absent) > 0) {
    taken[absent, ] <- NA
  }
  taken
}

#' @export
for_core.cantons_kept <- function(value, guard) value$pointer
