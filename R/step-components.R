# GraphPCA on a view, and smoothing over graphs: the steps that every method shares.

# One term of the penalty tr(Z' L Z). A penalty is a list of them, joined with c().
penalty_term <- function(graph, weight) {
  if (weight > 0) list(list(graph = graph, weight = weight)) else list()
}

# (cI + L)^-1 values, `times` over, with each column's `shifts` as c. What only feeds a clustering
# need not be `exact`. With `keep`, the result stays in the core.
smooth_over <- function(values, penalty, run, times = 1, exact = FALSE,
                        shifts = rep(1, ncol(values)), keep = FALSE) {
  smoothed <- call_core(
    "smooth",
    values = values, penalty = penalty, shifts = shifts, times = times, rough = !exact, keep = keep,
    run = run
  )
  if (keep) new_kept(smoothed, dim(values), run) else smoothed
}

# list(loadings, scores, values, squared_norm, means, converged, traces): the top eigenvectors of
# X'KX, and X times them. With `exact`, as GraphPCA itself needs, they are converged tightly and the
# scores are smoothed by K. Other steps only need the space that the components span. A pooled or
# imputed view is first centred, on those `means`.
find_components <- function(study, view, rank, run, penalty = list(), exact = FALSE) {
  tol <- if (exact) 2e-5 else 1e-2
  if (is_with_workers(study, view)) {
    return(cohort_components(study, view, rank, run, penalty = penalty, exact = exact, tol = tol))
  }
  solve <- function(view, shard, run) {
    call_core(
      "components",
      view = view, penalty = shard$penalty, rank = rank, tol = tol, rough = !exact, run = run
    )
  }
  found <- map_shards(study, view, solve, penalty = penalty, run = run)
  c(found$spectrum, found[c("scores", "squared_norm", "means")])
}

# X' K X is a sum over sections: one pass for the sum, and one for the scores.
cohort_components <- function(study, view, rank, run, penalty, exact, tol) {
  if (length(view$features) > max_cohort_features) {
    abort_cantons(
      c(
        "A cohort is fitted on {max_cohort_features} features at most,
         not {length(view$features)}.",
        i = "Say how many to select with {.arg features}."
      ),
      "features"
    )
  }
  gram <- \(view, shard, run) {
    call_core("gram", view = view, penalty = shard$penalty, rough = !exact, run = run)
  }
  add <- \(a, b) Map(`+`, a, b)
  total <- map_shards(study, view, gram, combine = add, penalty = penalty, run = run)
  spectrum <- call_core("gram_loadings", gram = total$gram, rank = rank, tol = tol, run = run)
  scores <- project_view(study, view, spectrum$loadings, run)
  if (exact) {
    scores <- smooth_over(scores, penalty, run, exact = TRUE)
  }
  c(spectrum, list(scores = scores, squared_norm = total$squared_norm, means = 0))
}

project_view <- function(study, view, loadings, run) {
  project <- function(view, shard, loadings, run) {
    list(view_times(view, loadings, run))
  }
  stack_rows(map_shards(study, view, project, loadings, run = run))
}

# A bound view times `loadings`. With `keep`, the scores stay in the core.
view_times <- function(view, loadings, run, keep = FALSE) {
  scores <- call_core("project", view = view, loadings = loadings, keep = keep, run = run)
  if (keep) new_kept(scores, c(length(view$sizes), ncol(loadings)), run) else scores
}

# A view that the central solvers can iterate on: itself, or for a cohort its leading components.
central_view <- function(study, view, rank, run) {
  if (!is_with_workers(study, view)) {
    return(bind_view(study, view))
  }
  rank <- min(max(4 * rank, 100), length(view$features), n_spots(study))
  found <- find_components(study, view, rank, run)
  factored_view(found$scores, found$loadings)
}

principal_scores <- function(study, values, rank, run, penalty = list()) {
  find_components(study, scores_view(values), min(rank, dim(values)), run, penalty)
}

# A graph's mean degree, relative to that of six nearest neighbours.
typical_weight <- function(graph) max(total_weight(graph) / nrow(graph) / tuning$neighbours, 1e-12)

# A penalty that smooths as much on any graph as `strength` does on six nearest neighbours.
standard_penalty <- function(graph, strength = 1) {
  penalty_term(graph, if (strength > 0) strength / typical_weight(graph) else 0)
}
