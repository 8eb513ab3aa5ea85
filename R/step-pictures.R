# The two smoothed pictures of a tissue from which base clusterings are drawn, for find_domains()
# and for SMODEL. The sharp one keeps small domains, and the broad one finds faint ones.

# The parts of the recipe. inst/benchmarks/ablation-find-domains.R switches them off one at a time.
full_recipe <- list(
  unit = NULL, grain = TRUE, pooled = TRUE, nmf = TRUE, sharp = TRUE, bases = 96, surplus = 2
)

view_rank <- 20

# `joint` is list(scores, loadings), unsmoothed. Returns list(sharp, broad), and `linear`, the
# broadly smoothed scores, with their `loadings` and the `unit` of smoothing.
smooth_views <- function(study, views, weights, joint, graph, run, recipe = full_recipe) {
  scores <- fill_empty(joint$scores, empty_spots(views), graph)
  unit <- recipe$unit %||% smoothing_unit(scores, graph, run)
  grain <- if (recipe$grain) grain_graph(study, scores, graph, unit, run) else graph
  smooth <- \(values, units) smooth_over(values, penalty_term(grain, units * unit), run)

  linear <- smooth(scores, broad_units)
  scale <- root_mean_square(linear)
  parts_of <- \(view, weight) count_parts(study, view, weight, grain, unit, run, recipe)
  parts <- Map(parts_of, views, weights[seq_along(views)])
  stacked <- do.call(cbind, c(list(linear / scale), unlist(parts, recursive = FALSE)))
  rm(parts)
  make_room(study)

  # One shift per batch, found where domains are clearest, serves all three results.
  if (nlevels(study$batch) > 1) {
    removed <- removed_by_centring(views, joint$loadings[seq_along(views)], joint$error_weights)
    shifts <- batch_shifts(stacked, study$batch, run, removed / scale)
    stacked <- stacked + by_spot(shifts, study$batch)
    shifts <- by_spot(scale * first_columns(shifts, ncol(scores)), study$batch)
    scores <- scores + shifts
    linear <- linear + shifts
  }
  # Smoothing changes which directions matter most, and the bases favour the first.
  broad <- principal_scores(study, stacked, ncol(scores), run)$scores
  rm(stacked)
  make_room(study)
  linear <- principal_scores(study, linear, ncol(scores), run)
  list(
    sharp = if (recipe$sharp) smooth(scores %*% linear$loadings, 1), broad = broad,
    linear = linear$scores, loadings = lapply(joint$loadings, `%*%`, linear$loadings), unit = unit
  )
}

# What a modality of counts adds to the broad picture: smoothed matrices, each of a known size.
count_parts <- function(study, view, weight, grain, unit, run, recipe) {
  if (!view$recipe %in% count_recipes || !(recipe$pooled || recipe$nmf)) {
    return(NULL)
  }
  view <- linear_view(study, view, "rms", run)
  part <- function(values, units, weight) {
    values <- smooth_over(values, penalty_term(grain, units * unit), run)
    values <- centre_batches(values, study$batch)
    list(values * (sqrt(weight) / root_mean_square(values)))
  }
  c(
    if (recipe$pooled) part(pooled_scores(study, view, grain, unit, run), broad_units / 2, weight),
    # The factors vary more from one rank to the next than components do, so they count less.
    if (recipe$nmf) part(factor_scores(study, view, grain, unit, run), broad_units, weight / 4)
  )
}

count_recipes <- c("log", "pearson", "proportion", "clr")

principal_scores <- function(study, values, rank, run) {
  find_components(study, list(scores = values), rank, run)
}

# Components of counts that were pooled with their neighbours' before any transform. A logarithm of
# single sparse counts mostly measures depth, and one of pooled counts does not.
pooled_scores <- function(study, view, grain, unit, run) {
  depths <- view$sizes
  view$sizes <- as.double(depths > 0)
  make_room(study)
  view$pool <- list(
    graph = grain, depths = depths, share = min(3 * unit * typical_weight(grain), 0.75), steps = 4
  )
  reduce_view(study, view, view_rank, run)$scores
}

# Square roots of JGR-NMF's factors, which describe a spot as a sum of parts.
factor_scores <- function(study, view, grain, unit, run) {
  empty <- view$sizes == 0
  rank <- min(15, length(view$features), n_spots(study))
  view <- central_view(study, view, rank, run)
  make_room(study)
  factors <- call_core(
    "nmf",
    view = view, rank = rank,
    penalty = penalty_term(grain, 2 * unit), max_iter = if (n_spots(study) > 1e5) 10 else 30,
    tol = 1e-4, run = run
  )$embedding
  sqrt(fill_empty(factors, empty, grain))
}
