#' @rdname adaptive_graph
#' @export
select_sigma <- function(x, k_max = 20, weighting = c("shared", "mutual"),
                         grid = seq(0.1, 0.9, 0.1), assay = NULL, layer = NULL, seed = 1,
                         threads = NULL) {
  check_count(k_max, 2, max_neighbours)
  weighting <- match_choice(weighting)
  if (!is.numeric(grid) || length(grid) == 0 || !isTRUE(all(abs(grid) <= 1))) {
    abort_argument(grid, "grid", "numbers from -1 to 1")
  }
  run <- new_run(seed, threads)
  points <- expression_space(x, assay, layer, run)$points
  choice <- choose_sigma(points, k_max, weighting, sort(unique(abs(grid))), run)
  structure(choice, class = "cantons_sigma")
}

# The authors' threshold for a jump, which suits a few thousand spots.
sigma_jump <- 5
sigma_sample <- 2000

# Unless `all` are wanted for a plot, the search ends at the first jump.
choose_sigma <- function(points, k_max, weighting, grid, run, all = TRUE) {
  points <- sample_rows(points, sigma_sample)
  distances <- expression_distances(points, k_max, run)
  table <- NULL
  for (sigma in grid) {
    graph <- weigh_neighbours(distances, k_max, sigma, weighting, run)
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

as_igraph <- function(graph) {
  to <- rep(seq_len(ncol(graph)), diff(graph@p))
  once <- graph@i + 1L < to
  edges <- as.vector(rbind(graph@i[once] + 1L, to[once]))
  result <- igraph::make_graph(edges, n = ncol(graph), directed = FALSE)
  igraph::set_edge_attr(result, "weight", value = graph@x[once])
}

#' @export
print.cantons_sigma <- function(x, ...) {
  cat("sigma = ", format(x$sigma), ", chosen from:\n", sep = "")
  print(x$grid, row.names = FALSE)
  invisible(x)
}

#' @export
plot.cantons_sigma <- function(x, ...) {
  ggplot2::ggplot(x$grid, ggplot2::aes(.data$sigma, .data$communities)) +
    ggplot2::geom_line(colour = "grey60") +
    ggplot2::geom_point(colour = "grey40") +
    ggplot2::geom_point(data = x$grid[x$grid$sigma == x$sigma, ], colour = "#D55E00", size = 4) +
    ggplot2::scale_x_continuous("Sigma", breaks = x$grid$sigma) +
    ggplot2::scale_y_log10("Louvain communities") +
    ggplot2::labs(subtitle = paste("Chosen:", format(x$sigma))) +
    theme_chart()
}
