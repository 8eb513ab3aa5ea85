# A view is a modality as the solvers see it: which features, and how the core normalises them as
# it reads. An entry is (transform(count; size of the spot, factor of the feature) - centre) *
# weight, with factors, centres and weights as features x batches matrices.
#
# A view may instead be list(scores), a dense spots x features matrix, or list(scores, loadings),
# their product.

new_view <- function(name, features, batch, transform = "linear", sizes = rep(1, length(batch))) {
  ones <- matrix(1, length(features), nlevels(batch))
  list(
    name = name, features = features, transform = transform, sizes = sizes, batch = batch,
    factors = ones, centres = 0 * ones, weights = ones, clip = Inf, dense = FALSE
  )
}

one_batch <- function(n) new_factor(rep(1L, n), "all")

# A modality's values as they are, bound to it.
raw_view <- function(modality, batch = one_batch(modality$n_spots)) {
  c(new_view(NULL, modality$features, batch), list(modality = modality))
}

feature_fields <- c("factors", "centres", "weights")

with_features <- function(view, keep) {
  view$features <- view$features[keep]
  view$means <- view$lengths <- NULL
  view[feature_fields] <- lapply(view[feature_fields], \(field) field[keep, , drop = FALSE])
  view
}

# It keeps only the batches of those spots, or a study of many would cost their number squared.
subset_view <- function(view, spots) {
  block <- \(graph) graph[spots, spots, drop = FALSE]
  per_spot <- intersect(c("sizes", "batch", "lengths"), names(view))
  view[per_spot] <- lapply(view[per_spot], `[`, spots)
  batch <- drop_levels(view$batch)
  present <- match(levels(batch), levels(view$batch))
  view$batch <- batch
  view$means <- NULL
  view[feature_fields] <- lapply(view[feature_fields], \(field) field[, present, drop = FALSE])
  if (!is.null(view$pool)) {
    view$pool[c("graph", "depths")] <- list(block(view$pool$graph), view$pool$depths[spots])
  }
  if (!is.null(view$impute)) {
    view$impute$closeness <- block(view$impute$closeness)
  }
  view
}

# list(detected, sum, sum_of_squares, largest) as features x batches, per spot the `totals` and
# `lengths` of its non-zero values, and the place of a first value that is not finite, negative or
# fractional.
summarize_view <- function(view, run) call_core("summarize", view = view, run = run)

summarize_study <- function(study, view, run) {
  summarize <- function(view, shard, run) {
    list(c(summarize_view(view, run), list(batches = levels(view$batch))))
  }
  parts <- map_shards(study, view, summarize, run = run)
  by_batch <- function(field, join) {
    total <- matrix(0, length(view$features), nlevels(view$batch))
    for (part in parts) {
      own <- match(part$batches, levels(view$batch))
      total[, own] <- join(total[, own], part[[field]])
    }
    total
  }
  over_spots <- \(field) unlist(lapply(parts, `[[`, field))
  list(
    detected = by_batch("detected", `+`), sum = by_batch("sum", `+`),
    sum_of_squares = by_batch("sum_of_squares", `+`), largest = by_batch("largest", pmax),
    totals = over_spots("totals"), lengths = over_spots("lengths")
  )
}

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

reciprocal <- function(values) ifelse(values > 0, 1 / values, 0)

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
