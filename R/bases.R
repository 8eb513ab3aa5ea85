smooth_views <- function(study, views, scores, graph, run) {
  unit <- smoothing_unit(scores, graph, run)
  grain <- grain_graph(study, scores, graph, unit, run)
  penalty <- penalty_term(grain, 4 * unit)
  embeddings <- list(smooth_over(fill_empty(scores, empty_spots(views), graph), penalty, run, times = 2))
  list(embeddings = lapply(embeddings, align_batches, study$batch, run), unit = unit)
}

base_clusterings <- function(embeddings, lowest, highest, start, count, run, tune = c(8, 0.87, 0, 0.5, 0.5, 1, 0.1, 5, 3, 1)) {
  call_core(
    "base_clusterings",
    views = embeddings, lowest = lowest, highest = highest, start = start, count = count, tune = tune, run = run
  )
}

consensus_clusters <- function(embeddings, k, run) {
  bases <- base_clusterings(embeddings, k, k, min(2 * k, nrow(embeddings[[1]])), 48, run)
  call_core("consensus", bases = bases, run = run)
}

base_agreement <- function(left, right, run) call_core("agreement", left = left, right = right, run = run)
