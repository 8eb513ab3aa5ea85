# A matrix that stays in the core between jobs, at half the size that it would have in R. Jobs take
# it for a matrix, and R can ask for its size and its rows. It lives only as long as one call.

# `value` is what a job returned. It is a pointer if the job was asked to `keep` it.
as_kept <- function(value, dim, run) {
  if (is.matrix(value)) {
    return(value)
  }
  structure(list(pointer = value, dim = dim, run = run), class = "cantons_kept")
}

#' @export
dim.cantons_kept <- function(x) x$dim

#' @export
`[.cantons_kept` <- function(x, i, j, drop = FALSE) {
  stopifnot(missing(j), !drop)
  absent <- which(is.na(i))
  rows <- call_core("take_rows", values = x, rows = replace(as.integer(i), absent, 1L), run = x$run)
  # Even an empty assignment would copy them.
  if (length(absent) > 0) {
    rows[absent, ] <- NA
  }
  rows
}

#' @export
for_core.cantons_kept <- function(value, guard) value$pointer
