# The moments of a view's features, and the ways to scale them.

# Spots with counts, in each batch.
batch_sizes <- function(view) tabulate(view$batch[view$sizes > 0], nlevels(view$batch))

# list(means, variances, mean_squares), from the summary of a view of one batch.
view_moments <- function(view, summary) {
  n <- max(sum(view$sizes > 0), 1)
  means <- as.vector(summary$sum) / n
  total <- as.vector(summary$sum_of_squares)
  squares <- total - n * means^2
  # What is left of a constant feature is rounding.
  squares[squares <= 1e-6 * total * (view$transform != "linear")] <- 0
  list(means = means, variances = squares / max(n - 1, 1), mean_squares = total / n)
}

uncentred_scalings <- c("rms", "max", "blend")

# Sets the centres and weights of a view of one batch:
#   "centre"      to mean zero
#   "z"           and to unit variance
#   "rms", "max"  uncentred, to a root mean square or a maximum of one
#   "blend"       uncentred, by a geometric mean of those two
scale_view <- function(view, scaling, summary) {
  moments <- view_moments(view, summary)
  view$weights[] <- reciprocal(switch(scaling,
    centre = 1,
    z = sqrt(moments$variances),
    rms = sqrt(moments$mean_squares),
    max = summary$largest,
    blend = as.vector(summary$largest)^0.75 * moments$mean_squares^0.125
  ))
  view$centres[] <- if (scaling %in% uncentred_scalings) 0 else moments$means
  # Each of these saves a later pass over the data.
  view[c("means", "lengths")] <- list(cbind(moments$means), summary$lengths)
  view
}

# A scaled view, centred.
centred_view <- function(view) {
  if (!is.null(view[["means"]])) {
    view$centres <- view$means
    view$common$centres <- view$common$means
  }
  view
}
