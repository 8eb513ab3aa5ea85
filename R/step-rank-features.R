# Ways to score a view's features, of which the highest are kept. See also sparkx_evidence().

feature_variances <- function(study, view, run) {
  view_moments(view, summarize_study(study, view, run))$variances
}

# Moran's I on `graph`, within sections. Large tissue is represented by patches of it.
feature_autocorrelations <- function(study, view, graph, run) {
  share <- tuning$moran_entries / sum(study$modalities[[view$name]]$raw$detected)
  # Only the entries that are not zero are read, which suits logarithms but not residuals.
  if (view$transform == "pearson") {
    view <- with_features(
      normalized_view(study, view$name, "log", run),
      match(view$features, study$modalities[[view$name]]$features)
    )
  }
  measure <- function(view, shard, share, run) {
    lapply(split(seq_along(shard$sample), shard$sample), function(spots) {
      spots <- spots[patch_sample(length(spots), max(share * length(spots), 2000))]
      call_core(
        "autocovariances",
        values = view_fields(view_of_spots(view, spots)),
        graph = sub_graph(shard$penalty[[1]]$graph, spots), run = run
      )
    })
  }
  sections <- map_shards(study, view, measure, share, penalty = penalty_term(graph, 1), run = run)
  sums <- Reduce(`+`, sections)
  ifelse(sums[, 2] > 1e-6, sums[, 1] / sums[, 2], -1)
}

by_autocorrelation <- function(graph) {
  function(study, view, run) feature_autocorrelations(study, view, graph, run)
}
