# What a stored result is clustered again from.

stored_pictures <- function(fit, run) {
  is_plain <- !is.null(fit$encoder) && length(fit$pictures) == 0 && !fit$reading$own_graph
  if (is_plain) list(scores = unsmoothed_scores(fit, run)) else fit$pictures
}

# The embedding of large tissue is (I + lambda L)^-1 times its scores, on a graph that can be made
# again. So the scores need not be stored.
unsmoothed_scores <- function(fit, run) {
  study <- placed_study(fit, !is.na(fit$place), numeric(length(fit$place)), run, fit$place)
  graph <- neighbour_graph(study, "knn", run)
  embedding <- unname(fit$embedding[study$spots, , drop = FALSE])
  laplacian <- Matrix::Diagonal(x = Matrix::colSums(graph)) - graph
  weight <- fit$params$lambda / typical_weight(graph)
  in_input_order(embedding + weight * as.matrix(laplacian %*% embedding), study)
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
  encoded <- list(scores = take_rows(scores, rows), unpooled = fit$encoder$unpooled)
  pictures <- new_pictures(sample, encoded, sub_graph(graph, rows), run, scale)
  along <- if (is_sample(sample)) graph else pictures$along
  all_at <- \(i) smooth_over(scores, standard_penalty(along, pictures$strengths[[i]]), run)
  list(pictures = pictures, rows = rows, all_at = all_at)
}
