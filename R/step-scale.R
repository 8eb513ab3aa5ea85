# The moments of a view's features, and the ways to scale them.

# Spots with counts, in each batch.
batch_sizes <- function(view) tabulate(view$batch[view$sizes > 0], nlevels(view$batch))

# Means and variances, as features x batches, and the variances pooled within batches.
view_moments <- function(view, summary) {
  n <- rep(batch_sizes(view), each = length(view$features))
  means <- summary$sum / pmax(n, 1)
  squares <- summary$sum_of_squares - n * means^2
  # What is left of a constant feature is rounding.
  squares[squares <= 1e-6 * summary$sum_of_squares * (view$transform != "linear")] <- 0
  freedom <- matrix(pmax(n - 1, 0), nrow(means))
  list(
    means = means, squares = squares, freedom = freedom,
    pooled = rowSums(squares) / pmax(rowSums(freedom), 1)
  )
}

# A batch's own estimate counts as much as the pooled one when it has this many spots.
borrowed_spots <- 20

# Sets a view's centres and weights:
#   "centre"  to mean zero in each batch
#   "z"       and to unit variance in each batch
#   "pooled"  and to unit variance over all batches, which a domain that one lacks can't distort
#   "rms", "max"  uncentred, to a root mean square or a maximum of one in each batch
#   "blend"   uncentred, by a geometric mean of those two
scale_view <- function(view, scaling, summary) {
  moments <- view_moments(view, summary)
  shrunk <- function(squares, count) {
    pooled <- rowSums(squares) / pmax(rowSums(count), 1)
    (squares + borrowed_spots * pooled) / (count + borrowed_spots)
  }
  view$weights[] <- reciprocal(switch(scaling,
    centre = 1,
    z = sqrt(shrunk(moments$squares, moments$freedom)),
    pooled = sqrt(moments$pooled),
    rms = sqrt(shrunk(summary$sum_of_squares, moments$freedom + 1)),
    max = summary$largest,
    blend = summary$largest^0.75 * shrunk(summary$sum_of_squares, moments$freedom + 1)^0.125
  ))
  if (!scaling %in% c("rms", "max", "blend")) {
    view$centres <- moments$means
  }
  # Each of these saves a later pass over the data.
  view[c("means", "lengths")] <- list(moments$means, summary$lengths)
  view
}

centred_view <- function(study, view, run) {
  view$centres <- view[["means"]] %||% view_moments(view, summarize_study(study, view, run))$means
  view
}

# The view's features as counts per depth, uncentred and scaled by "rms" or "max".
linear_view <- function(study, view, scaling, run) {
  view$transform <- "linear"
  view$centres[] <- 0
  scale_view(view, scaling, summarize_study(study, view, run))
}
