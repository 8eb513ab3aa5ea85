# How strongly to smooth, read from the data.

# Spots that mix many cells want little smoothing, and single cells much. Generalised
# cross-validation tells them apart: it finds the strength at which a spot's neighbours best
# predict its scores. The smoother's trace comes from random probes.
smoothing_unit <- function(scores, graph, run) {
  spots <- patch_sample(nrow(graph), 8000)
  graph <- sub_graph(graph, spots)
  scores <- first_columns(take_rows(scores, spots), 15)
  probes <- with_run_seed(list(seed = 1), matrix(sample(c(-1, 1), 16 * length(spots), TRUE), ncol = 16))
  own <- seq_len(ncol(scores))
  error <- function(log_strength) {
    smoothed <- smooth_over(cbind(scores, probes), penalty_term(graph, 2^log_strength / typical_weight(graph)), run)
    mean((scores - smoothed[, own])^2) / max(1 - mean(probes * smoothed[, -own]), 1e-9)^2
  }
  2^stats::optimize(error, c(-8, 2), tol = 0.25)$minimum / typical_weight(graph)
}

# A graph's weights relative to those of six nearest neighbours.
typical_weight <- function(graph) max(sum(graph@x) / nrow(graph) / 6, 1e-12)

# The strength for a method that smooths once.
auto_strength <- function(study, view, graph, run) {
  view$centres <- view_moments(view, summarize_study(study, replace(view, "centres", list(0 * view$centres)), run))$means
  scores <- reduce_view(study, view, 15, run, penalty_term(graph, 1 / typical_weight(graph)))$scores
  4 * smoothing_unit(scores, graph, run)
}

# Each spot's nearest in a metric that is short along the tissue's layers. A user's graph stays.
grain_graph <- function(study, scores, graph, unit, run) {
  if (!is.null(study$graph)) {
    return(graph)
  }
  field <- smooth_over(first_columns(scores, 15), penalty_term(graph, 2 * unit), run, times = 2)
  as_graph(call_core(
    "grain_graph",
    coords = study$coords, sample = study$sample, graph = graph, field = field, k = 6, run = run
  ))
}

smooth_along_grain <- function(study, scores, graph, lambda, run) {
  smooth_over(scores, penalty_term(grain_graph(study, scores, graph, lambda / 4, run), lambda), run, times = 2)
}
