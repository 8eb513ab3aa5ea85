# How strongly to smooth, and along which edges, read from the data.

# Spots that mix many cells want little smoothing, and single cells much. Generalised
# cross-validation tells them apart: it finds the strength at which a spot's neighbours best
# predict its scores. Components count alike, or the strongest would speak for all.
smoothing_unit <- function(scores, graph, run) {
  spots <- patch_sample(nrow(graph), tuning$unit_spots)
  graph <- sub_graph(graph, spots)
  scores <- centre_columns(first_columns(take_rows(scores, spots), tuning$unit_rank))
  scores <- scores * rep(reciprocal(sqrt(mean_squares(scores))), each = nrow(scores))
  signs <- random_signs(length(spots), 16)
  both <- cbind(scores, signs)
  error <- function(log_strength) {
    penalty <- standard_penalty(graph, 2^log_strength)
    call_core("smoothing_error", values = both, probes = ncol(signs), penalty = penalty, run = run)
  }
  # Rounded, so that rounding elsewhere can't move it.
  2^(round(4 * stats::optimize(error, c(-8, 2), tol = 0.25)$minimum) / 4) / typical_weight(graph)
}

# `lambda = "auto"` and `alpha_spatial = "auto"`. Spots that mix many cells, whose unit is small,
# do best at the `paper`'s value.
auto_strength <- function(study, view, graph, run, paper) {
  view <- centred_view(view)
  scores <- reduce_view(study, view, tuning$unit_rank, run, standard_penalty(graph))$scores
  unit <- smoothing_unit(scores, graph, run)
  single_cells <- min(unit * typical_weight(graph) / tuning$cell_unit, 1)
  single_cells <- single_cells * speckle(scores, graph)
  # A small section has no room for broad smoothing, and too much would wipe out follicles.
  most <- min(typical_section(study) / tuning$spots_per_lambda, tuning$most_lambda)
  most <- most / typical_weight(graph)
  max(min(tuning$broad_units * unit * single_cells, most), paper)
}

# From zero to one, how clearly neighbours differ along a few directions, as cell types make them.
# Shallow spots differ as much, but along all directions alike, and need no broad smoothing.
speckle <- function(scores, graph) {
  edges <- edge_sample(graph)
  steps <- scores[edges[[1]], , drop = FALSE] - scores[edges[[2]], , drop = FALSE]
  variances <- eigen(crossprod(steps), symmetric = TRUE, only.values = TRUE)$values
  unevenness <- variances[[1]] / max(stats::median(variances), 1e-12)
  min(max(unevenness - tuning$noise_unevenness, 0), 1)
}

# The two ends of some evenly spaced edges.
edge_sample <- function(graph) {
  edges <- even_sample(seq_along(graph@i), 10000)
  list(graph@i[edges] + 1L, findInterval(edges - 1L, graph@p))
}

# Each spot's six nearest in a metric that is short along the tissue's layers, so that smoothing
# does not blur them. A user's own graph takes its place. Without a `strength` at which to read the
# grain, or with very many spots, it is the plain graph.
grain_graph <- function(study, scores, graph, strength, run) {
  if (!is.null(study$graph)) {
    return(link_isolated(graph, scores, run))
  }
  if (is.null(strength) || n_spots(study) > tuning$whole_spots) {
    return(graph)
  }
  field <- first_columns(scores, tuning$unit_rank)
  field <- smooth_over(field, standard_penalty(graph, 2 * strength), run, times = 2)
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
