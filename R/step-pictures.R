# The two smoothed pictures of a tissue from which base clusterings are drawn, for find_domains()
# and for SMODEL. The sharp one keeps small domains, and the broad one finds faint ones.

# `prepared` is list(study, views, graph). `joint` is list(scores, loadings), unsmoothed. The views
# with `count_weights` add their counts to the broad picture. Returns list(sharp, broad), and
# `linear`, the broadly smoothed scores, with their `loadings` and the `unit` of smoothing.
draw_pictures <- function(prepared, joint, run, count_weights = NULL) {
  study <- prepared$study
  views <- prepared$views
  scores <- fill_empty(joint$scores, empty_spots(views), prepared$graph)
  unit <- smoothing_unit(scores, prepared$graph, run)
  along <- list(graph = grain_graph(study, scores, prepared$graph, unit, run), unit = unit)

  linear <- smooth_along(scores, along, tuning$broad_units, run)
  scale <- root_mean_square(linear)
  parts_of <- \(view, weight) count_parts(study, view, weight, along, run)
  parts <- Map(parts_of, views[names(count_weights)], count_weights)
  stacked <- do.call(cbind, c(list(linear / scale), unlist(parts, recursive = FALSE)))
  rm(parts)
  make_room(n_spots(study))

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
  make_room(n_spots(study))
  linear <- principal_scores(study, linear, ncol(scores), run)
  list(
    sharp = smooth_along(scores %*% linear$loadings, along, units = 1, run), broad = broad,
    linear = linear$scores, loadings = lapply(joint$loadings, `%*%`, linear$loadings), unit = unit
  )
}

smooth_along <- function(values, along, units, run) {
  smooth_over(values, penalty_term(along$graph, units * along$unit), run)
}

# What a modality of counts adds to the broad picture: smoothed matrices, each of a known size.
count_parts <- function(study, view, weight, along, run) {
  if (!view$recipe %in% count_recipes) {
    return(NULL)
  }
  view <- linear_view(study, view, "rms", run)
  part <- function(values, units, weight) {
    values <- centre_batches(smooth_along(values, along, units, run), study$batch)
    values * (sqrt(weight) / root_mean_square(values))
  }
  list(
    part(pooled_scores(study, view, along, run), tuning$broad_units / 2, weight),
    part(factor_scores(study, view, along, run), tuning$broad_units, weight * tuning$factor_weight)
  )
}

count_recipes <- c("log", "pearson", "proportion", "clr")

# Components of counts that were pooled with their neighbours' before any transform. A logarithm of
# single sparse counts mostly measures depth, and one of pooled counts does not.
pooled_scores <- function(study, view, along, run) {
  make_room(n_spots(study))
  share <- min(3 * along$unit * typical_weight(along$graph), tuning$pool_share)
  pooled <- pooled_view(view, along$graph, share, tuning$pool_steps)
  reduce_view(study, pooled, tuning$rank, run)$scores
}

# Square roots of JGR-NMF's factors, which describe a spot as a sum of parts.
factor_scores <- function(study, view, along, run) {
  rank <- min(tuning$factor_rank, length(view$features), n_spots(study))
  make_room(n_spots(study))
  factors <- call_core(
    "nmf",
    view = central_view(study, view, rank, run),
    algorithm = list(kind = "constrained", rank = rank),
    penalty = penalty_term(along$graph, 2 * along$unit),
    max_iter = if (n_spots(study) > 1e5) 10 else 30, tol = 1e-4, run = run
  )$embedding
  sqrt(fill_empty(factors, view$sizes == 0, along$graph))
}
