# Graphs of spots that resemble each other.

expression_distances <- function(points, k, run) {
  check_memory(nrow(points) * (8 * ncol(points) + 40 * k))
  call_core("expression_neighbours", points = points, k = k, run = run)
}

weigh_neighbours <- function(distances, k, sigma, weighting, run) {
  if (is.null(sigma)) {
    distances$x[] <- 1 / k # all are kept, and equally probable
  }
  as_graph(call_core(
    "adaptive_graph",
    distances = distances, k = k, sigma = sigma, weighting = weighting, run = run
  ))
}

as_igraph <- function(graph) {
  to <- rep(seq_len(ncol(graph)), diff(graph@p))
  once <- graph@i + 1L < to
  edges <- as.vector(rbind(graph@i[once] + 1L, to[once]))
  result <- igraph::make_graph(edges, n = ncol(graph), directed = FALSE)
  igraph::set_edge_attr(result, "weight", value = graph@x[once])
}
