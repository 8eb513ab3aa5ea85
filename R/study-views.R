# A view is a spots x features matrix as the solvers see it. There are five kinds, which
# src/rust/src/arguments/view.rs mirrors.

# A modality's `features`, normalised by the core as it reads. An entry is
# (transform(count; size of the spot, factor of the feature) - centre) * weight, with factors,
# centres and weights as features x batches matrices. It starts as the values themselves.
modality_view <- function(name, features, n_spots, batch = one_batch(n_spots)) {
  stopifnot(is.character(features), is.factor(batch))
  ones <- matrix(1, length(features), nlevels(batch))
  view <- list(
    name = name, features = features, transform = "linear", sizes = rep(1, length(batch)),
    batch = batch, factors = ones, centres = 0 * ones, weights = ones, clip = Inf, dense = FALSE
  )
  structure(view, class = "cantons_modality_view")
}

# Square roots of a modality view's counts per depth, once both are pooled over a `graph`. At each
# of the `steps`, a spot takes `share` of its values from its neighbours.
pooled_view <- function(view, graph, share, steps) {
  stopifnot(is_plain_modality_view(view), view$transform == "linear", share >= 0, share <= 1)
  view$pool <- list(graph = graph, depths = view$sizes, share = share, steps = steps)
  view$sizes <- as.double(view$sizes > 0)
  structure(view, class = c("cantons_pooled_view", class(view)))
}

# A modality view whose zeros are filled from `k` neighbours in `closeness` and `k` other features.
# Only zeros that are still zeros can be filled, so it is left unscaled.
imputed_view <- function(view, closeness, k) {
  stopifnot(is_plain_modality_view(view), view$transform != "pearson")
  view$centres[] <- 0
  view$weights[] <- 1
  view$impute <- list(closeness = closeness, k = k)
  structure(view, class = c("cantons_imputed_view", class(view)))
}

# A dense matrix.
scores_view <- function(scores) {
  stopifnot(is.matrix(scores), is.double(scores))
  structure(list(kind = "scores", scores = scores), class = "cantons_scores_view")
}

# `scores %*% t(loadings)`, which is never formed.
factored_view <- function(scores, loadings) {
  stopifnot(is.matrix(scores), is.matrix(loadings), ncol(scores) == ncol(loadings))
  structure(
    list(kind = "factored", scores = scores, loadings = loadings),
    class = "cantons_factored_view"
  )
}

is_modality_view <- function(view) inherits(view, "cantons_modality_view")

is_plain_modality_view <- function(view) identical(class(view), "cantons_modality_view")

#' @export
for_core.cantons_modality_view <- function(value, guard) {
  kind <- sub("cantons_(.*)_view", "\\1", class(value)[[1]])
  derived <- switch(kind, modality = list(), pooled = value$pool, imputed = value$impute)
  for_core(c(list(kind = kind, values = view_fields(value)), derived), guard)
}

# What the core needs to read a modality view that is bound to its values.
view_fields <- function(view) {
  fields <- c("modality", "transform", "clip", "sizes", "batch", feature_fields, "dense", "lengths")
  lapply(rlang::set_names(fields), \(field) view[[field]])
}

feature_fields <- c("factors", "centres", "weights")

# A modality's values as they are, bound to it.
raw_view <- function(modality, batch = one_batch(modality$n_spots)) {
  replace(
    modality_view(NULL, modality$features, modality$n_spots, batch), "modality", list(modality)
  )
}

with_features <- function(view, keep) {
  view$features <- view$features[keep]
  view$means <- view$lengths <- NULL
  view[feature_fields] <- lapply(view[feature_fields], \(field) field[keep, , drop = FALSE])
  view
}

# It keeps only the batches of those spots, or a study of many would cost their number squared.
subset_view <- function(view, spots) {
  per_spot <- intersect(c("sizes", "batch", "lengths"), names(view))
  view[per_spot] <- lapply(view[per_spot], `[`, spots)
  batch <- drop_levels(view$batch)
  present <- match(levels(batch), levels(view$batch))
  view$batch <- batch
  view$means <- NULL
  view[feature_fields] <- lapply(view[feature_fields], \(field) field[, present, drop = FALSE])
  if (inherits(view, "cantons_pooled_view")) {
    view$pool$graph <- sub_graph(view$pool$graph, spots)
    view$pool$depths <- view$pool$depths[spots]
  }
  if (inherits(view, "cantons_imputed_view")) {
    view$impute$closeness <- view$impute$closeness[spots, spots, drop = FALSE]
  }
  view
}

# list(detected, sum, sum_of_squares, largest) as features x batches, per spot the `totals` and
# `lengths` of its non-zero values, and the place of a first value that is not finite, negative or
# fractional.
summarize_view <- function(view, run) call_core("summarize", values = view_fields(view), run = run)

# subset_view() for a view that is bound to its values.
view_of_spots <- function(view, spots) {
  if (length(spots) == length(view$sizes)) {
    return(view)
  }
  replace(subset_view(view, spots), "modality", list(subset_modality(view$modality, spots)))
}
