# What a stored result is clustered again from.

# The fit's pictures of its `rows`, whose `graph` may be NULL.
stored_pictures <- function(fit, rows, graph, run) {
  is_plain <- !is.null(fit$encoder) && length(fit$pictures) == 0 && !fit$reading$own_graph
  if (is_plain) {
    return(list(scores = unsmoothed_scores(fit, rows, graph, run)))
  }
  lapply(fit$pictures, plain_rows, rows)
}

# The embedding of large tissue is (I + lambda L)^-1 times its scores, on a graph that can be made
# again. So the scores need not be stored. Those of all spots stay in the core.
unsmoothed_scores <- function(fit, rows, graph, run) {
  study <- placed_study(fit, !is.na(fit$place), numeric(length(fit$place)), run, fit$place)
  is_whole <- identical(study$spots, rows)
  if (!is_whole || is.null(graph)) {
    graph <- neighbour_graph(study, "knn", run, keep = TRUE)
  }
  scores <- call_core(
    "unsmooth",
    values = fit$embedding, rows = study$spots,
    penalty = standard_penalty(graph, fit$params$lambda), run = run
  )
  scores <- new_kept(scores, c(n_spots(study), ncol(fit$embedding)), run)
  if (is_whole) scores else scores[study_rows(study)[rows], , drop = FALSE]
}

# Both give list(pictures, rows, all_at): the pictures of the sample `rows` on which bases are
# drawn, and a function from a picture's number to that picture of all spots.
given_source <- function(points, study, graph) {
  rows <- learning_rows(points, study$sample)
  pictures <- given_pictures(take_rows(points, rows), if (!is.null(graph)) sub_graph(graph, rows))
  list(pictures = pictures, rows = rows, all_at = \(i) points)
}

scores_source <- function(scores, study, graph, fit, run) {
  params <- fit$params
  rows <- learning_rows(scores, study$sample)
  sample <- with_typical_counts(sample_study(study, rows, run), params$typical_counts)
  scale <- if (params$scale_given) params$scale
  encoded <- list(scores = scores[rows, , drop = FALSE], unpooled = fit$encoder$unpooled)
  pictures <- new_pictures(sample, encoded, sub_graph(graph, rows), run, scale)
  along <- if (is_sample(sample)) graph else pictures$along
  all_at <- function(i) {
    smooth_over(scores, standard_penalty(along, pictures$strengths[[i]]), run, keep = TRUE)
  }
  list(pictures = pictures, rows = rows, all_at = all_at)
}
