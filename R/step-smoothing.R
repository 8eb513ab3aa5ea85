# How strongly to smooth, and along which edges, read from the data.

# Spots that mix many cells want little smoothing, and single cells much. Generalised
# cross-validation tells them apart: it finds the strength at which a spot's neighbours best
# predict its scores. That is the unit in which every other strength is given.
smoothing_unit <- function(scores, graph, run) {
  spots <- patch_sample(nrow(graph), tuning$unit_spots)
  graph <- sub_graph(graph, spots)
  scores <- first_columns(take_rows(scores, spots), tuning$unit_rank)
  # The smoother's trace comes from random signs. They are fixed, so the unit ignores the seed.
  signs <- with_run_seed(list(seed = 1), sample(c(-1, 1), 16 * length(spots), replace = TRUE))
  both <- cbind(scores, matrix(signs, ncol = 16))
  own <- seq_len(ncol(scores))
  error <- function(log_strength) {
    smoothed <- smooth_over(both, standard_penalty(graph, 2^log_strength), run, exact = TRUE)
    mean((scores - smoothed[, own])^2) / max(1 - mean(signs * smoothed[, -own]), 1e-9)^2
  }
  # Rounded, so that rounding elsewhere can't move it.
  2^(round(4 * stats::optimize(error, c(-8, 2), tol = 0.25)$minimum) / 4) / typical_weight(graph)
}

# `lambda = "auto"` and `alpha_spatial = "auto"`.
auto_strength <- function(study, view, graph, run) {
  view <- centred_view(study, view, run)
  scores <- reduce_view(study, view, tuning$unit_rank, run, standard_penalty(graph))$scores
  tuning$broad_units * smoothing_unit(scores, graph, run)
}

# Each spot's six nearest in a metric that is short along the tissue's layers, so that smoothing
# does not blur them. A user's own graph takes its place.
grain_graph <- function(study, scores, graph, unit, run) {
  if (!is.null(study$graph)) {
    return(link_isolated(graph, scores, run))
  }
  field <- first_columns(scores, tuning$unit_rank)
  field <- smooth_over(field, penalty_term(graph, 2 * unit), run, times = 2)
  as_graph(call_core(
    "grain_graph",
    coords = study$coords, sample = study$sample, graph = graph, field = field,
    k = tuning$neighbours, run = run
  ))
}

# A spot without edges would stay noisy among smooth ones, and pass for a domain of its own. It is
# smoothed with the spots that resemble it instead.
link_isolated <- function(graph, scores, run) {
  isolated <- diff(graph@p) == 0
  if (!any(isolated)) {
    return(graph)
  }
  similar <- as_graph(expression_distances(scores, tuning$neighbours, run))
  similar@x <- typical_weight(graph) * rep(isolated, diff(similar@p))
  Matrix::drop0(graph + similar + Matrix::t(similar))
}
