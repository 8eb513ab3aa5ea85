# Spots that have no counts in any of the views.
empty_spots <- function(views) Reduce(`&`, lapply(views, \(view) view$sizes == 0))

# Gives spots without counts the mean embedding of their neighbours, from the rim of a gap inwards.
fill_empty <- function(embedding, empty, graph) {
  if (!any(empty)) {
    return(embedding)
  }
  call_core("fill_gaps", values = embedding, gaps = as_gaps(empty, graph), run = single_thread)
}

as_gaps <- function(empty, graph) if (any(empty)) list(empty = which(empty), graph = graph)

# `empty` flags the spots, or counts them.
report_empty <- function(empty) {
  n <- sum(empty)
  if (n > 0) {
    inform_cantons(
      "{n} spot{?s} ha{?s/ve} no counts, and will be labelled from {?its/their} neighbours.",
      "empty_spots",
      n_spots = n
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
