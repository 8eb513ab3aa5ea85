# Whether a tissue has any spatial pattern, beyond that of its depth.

# Whether any plain principal component is autocorrelated beyond chance. The features are picked
# without regard to space, or noise would pass. Counts are taken as shares of their spot: unlike a
# logarithm, a share has the same mean at any depth.
has_spatial_structure <- function(view, study, graph, run) {
  plan <- new_plan(
    n_features = tuning$features, rank_by = feature_variances, scaling = "z",
    scaling_as_given = "centre", min_detected = seen_often(study)
  )
  recipe <- if (view$recipe %in% count_recipes) "proportion" else view$recipe
  named <- if (is.character(view$asked_for)) view$asked_for
  plain <- prepare_view(study, view$name, plan, run, recipe = recipe, features = named)
  scores <- reduce_view(study, plain, tuning$rank, run)$scores
  if (length(view$matching$steps) > 0) {
    batch <- as.integer(study$batch)
    scores <- scores - group_means(scores, batch)[batch, , drop = FALSE]
  }
  spots <- patch_sample(nrow(graph), tuning$whole_spots)
  graph <- sub_graph(graph, spots)
  scores <- centre_columns(take_rows(scores, spots))
  # Shallow spots are noisier, so the chance of the sum is taken from its own terms.
  products <- colSums(scores * as.matrix(graph %*% scores))
  chance <- sqrt(2 * colSums(scores^2 * as.matrix(graph^2 %*% scores^2)))
  any(products > tuning$structure_z * chance)
}
