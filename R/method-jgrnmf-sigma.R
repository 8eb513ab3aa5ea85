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

# Unless `all` are wanted for a plot, only those of the `grid` that decide the choice are measured.
choose_sigma <- function(points, settings, grid, run, all = TRUE) {
  points <- sample_rows(points, sigma_sample)
  distances <- expression_distances(points, settings$k_max, run)
  table <- data.frame(sigma = grid, communities = NA_integer_, isolated = NA_integer_)
  measure <- function(i) {
    if (is.na(table$communities[[i]])) {
      graph <- weigh_neighbours(distances, settings$k_max, grid[[i]], settings$weighting, run)
      found <- with_run_seed(run, igraph::cluster_louvain(as_igraph(graph), resolution = 0.8))
      table[i, -1] <<- list(length(found), sum(diff(graph@p) == 0))
    }
    table[i, ]
  }
  if (all) {
    lapply(seq_along(grid), measure)
  }
  chosen <- first_jump(\(i) measure(i)$communities, 1, length(grid)) %||%
    Find(\(i) measure(i)$isolated == 0, rev(seq_along(grid))) %||% 1
  list(sigma = grid[[chosen]], grid = table)
}

# The first place between `from` and `to` after which count(place) jumps, or NULL. Communities grow
# in number as edges go, so a stretch over which they hardly rise needs no closer look.
first_jump <- function(count, from, to) {
  rise <- count(to) - count(from)
  if (to - from <= 1) {
    return(if (rise > sigma_jump) from)
  }
  if (rise > sigma_jump - sigma_wobble) {
    middle <- (from + to) %/% 2
    first_jump(count, from, middle) %||% first_jump(count, middle, to)
  }
}

# The authors' threshold for a jump, which suits a few thousand spots.
sigma_jump <- 5

# Louvain's count can fall by this many from one graph to a sparser one.
sigma_wobble <- 2

sigma_sample <- 2000
