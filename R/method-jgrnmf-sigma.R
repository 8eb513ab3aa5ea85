#' @export
print.cantons_sigma <- function(x, ...) {
  cat("sigma = ", format(x$sigma), ", chosen from:\n", sep = "")
  print(x$grid, row.names = FALSE)
  invisible(x)
}
# list(graph, sigma), for `settings` with `k_max`, `sigma` and `weighting`.
expression_graph <- function(points, settings, run) {
  sigma <- settings$sigma
  if (is_auto(sigma)) {
    sigma <- choose_sigma(points, settings, grid = seq(0.1, 0.9, 0.1), run, all = FALSE)$sigma
  }
  distances <- expression_distances(points, settings$k_max, run)
  graph <- weigh_neighbours(distances, settings$k_max, sigma, settings$weighting, run)
  list(graph = graph, sigma = sigma)
}

# Unless `all` are wanted for a plot, the search ends at the first jump.
choose_sigma <- function(points, settings, grid, run, all = TRUE) {
  points <- sample_rows(points, sigma_sample)
  distances <- expression_distances(points, settings$k_max, run)
  table <- NULL
  for (sigma in grid) {
    graph <- weigh_neighbours(distances, settings$k_max, sigma, settings$weighting, run)
    communities <- with_run_seed(run, igraph::cluster_louvain(as_igraph(graph), resolution = 0.8))
    row <- data.frame(sigma, communities = length(communities), isolated = sum(diff(graph@p) == 0))
    table <- rbind(table, row)
    jumps <- which(diff(table$communities) > sigma_jump)
    if (!all && length(jumps) > 0) {
      break
    }
  }
  chosen <- if (length(jumps) > 0) jumps[[1]] else max(1, which(table$isolated == 0))
  list(sigma = grid[[chosen]], grid = table)
}

# The authors' threshold for a jump, which suits a few thousand spots.
sigma_jump <- 5

sigma_sample <- 2000
