# Spots that have no counts in any of the views.
empty_spots <- function(views) Reduce(`&`, lapply(views, \(view) view$sizes == 0))

# Gives spots without counts the mean embedding of their neighbours, from the rim of a gap inwards.
fill_empty <- function(embedding, empty, graph) {
  if (!any(empty)) {
    return(embedding)
  }
  known <- !empty
  waiting <- which(empty)
  edges <- graph[, waiting, drop = FALSE]
  for (ring in seq_len(50)) {
    weight <- as.vector(Matrix::crossprod(edges, known + 0))
    reached <- weight > 0
    if (!any(reached)) {
      break
    }
    from_known <- Matrix::Diagonal(x = known + 0) %*% edges[, reached, drop = FALSE]
    embedding[waiting[reached], ] <- as.matrix(Matrix::crossprod(from_known, embedding)) /
      weight[reached]
    known[waiting[reached]] <- TRUE
    waiting <- waiting[!reached]
    edges <- edges[, !reached, drop = FALSE]
  }
  embedding
}

report_empty <- function(empty) {
  if (any(empty)) {
    inform_cantons(
      "{sum(empty)} spot{?s} ha{?s/ve} no counts, and will be labelled from
       {?its/their} neighbours.",
      "empty_spots"
    )
  }
}

# The mean of its neighbours is more typical than any measured spot, but is no evidence of its own.
doubt_empty <- function(clusters, empty) {
  if (!is.null(clusters) && any(empty) && !all(empty)) {
    usual <- mean(clusters$confidence[!empty])
    clusters$confidence[empty] <- clusters$confidence[empty] * usual / 2
  }
  clusters
}
