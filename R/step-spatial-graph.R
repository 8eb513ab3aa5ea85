#' Build a graph of spatial neighbours
#'
#' No edge joins two sections. Neighbours that tie with the `k`-th are all kept, up to `2 * k + 12`,
#' so that a grid favours no direction. Where spots lie on a lattice, distances within 2% are ties,
#' since arrays report their positions in rounded pixels.
#'
#' @param x A Seurat or SpatialExperiment object, a list of them, or a spots x 2 or 3 matrix or data
#'   frame of positions.
#' @param method
#'   * `"knn"`: weight 1 where two spots are among each other's `k` nearest, and 0.5 where one is.
#'   * `"mutual_knn"`: only the edges of weight 1.
#'   * `"radius"`: weight 1 between spots at most `radius` apart.
#'   * `"delaunay"`: the triangulation (in 2D only), without long edges across gaps and borders.
#'   * `"snn"`: the Jaccard overlap of two spots' neighbourhoods, each with the spot itself, where
#'     that is 1/15 or more.
#' @param k Number of neighbours, up to 500.
#' @param radius Distance, in the units of the positions.
#' @inheritParams find_domains
#'
#' @return A symmetric spots x spots `dgCMatrix` with an empty diagonal, for the `graph` argument of
#'   the fitting functions. Spots off the tissue have no edges.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 300)
#' graph <- spatial_graph(tissue$coords, "delaunay")
#' table(Matrix::rowSums(graph))
spatial_graph <- function(x, method = c("knn", "mutual_knn", "radius", "delaunay", "snn"), k = 6,
                          radius = NULL, sample = NULL, coords = NULL, threads = NULL) {
  method <- if (missing(method) && !is.null(radius)) "radius" else match_choice(method)
  check_count(k, max = max_neighbours)
  check_number(radius, min = 0, null = method != "radius")
  run <- new_run(threads = threads)
  study <- open_positions(x, coords, sample, run)
  if (method == "delaunay") {
    check_flat(study)
  }
  check_memory(fit_bytes(n_spots(study), 0, k))
  graph <- neighbour_graph(study, method, run, k = k, radius = radius)
  if (method == "radius") {
    check_connected(graph, study, radius, run)
  }
  graph_in_input_order(graph, study, run)
}

# `method` is one of spatial_graph()'s, or "distances", "closeness" or "information". With `keep`
# the graph stays in the core: see new_kept().
neighbour_graph <- function(study, method, run, k = tuning$neighbours, radius = NULL,
                            keep = FALSE) {
  size <- switch(method, radius = list(radius = radius), delaunay = list(), list(k = k))
  graph <- call_core(
    "spatial_graph",
    coords = study$coords, sample = study$sample, edges = c(list(kind = method), size),
    keep = keep, run = run
  )
  if (!keep) {
    return(as_graph(graph))
  }
  new_kept(graph$pointer, rep(nrow(study$coords), 2), run, weight = graph$weight)
}

# The user's graph, or else the method's own.
study_graph <- function(study, method, run, k = tuning$neighbours) {
  study$graph %||% neighbour_graph(study, method, run, k)
}

graph_in_input_order <- function(graph, study, run) {
  graph <- as_graph(call_core(
    "renumber_graph",
    graph = graph, spots = study$spots, n = study$n_input, run = run
  ))
  dimnames(graph) <- list(study$spot_names, study$spot_names)
  graph
}

check_flat <- function(study) {
  has_depth <- \(z) any(z != z[[1]])
  if (ncol(study$coords) == 3 && any(tapply(study$coords[, 3], study$sample, has_depth))) {
    abort_cantons(
      c(
        "The Delaunay graph needs positions in two dimensions, not three.",
        i = "Use {.code method = \"knn\"}, or pass x and y alone."
      ),
      "coords"
    )
  }
}

check_connected <- function(graph, study, radius, run) {
  alone <- sum(diff(graph@p) == 0)
  if (alone > n_spots(study) / 2) {
    spacing <- stats::median(neighbour_graph(study, "distances", run, k = 1)@x)
    abort_cantons(
      c(
        "A {.arg radius} of {radius} leaves {alone} of {n_spots(study)} spots without neighbours.",
        i = if (!is.na(spacing)) "The typical spacing between spots is {signif(spacing, 3)}."
      ),
      "radius"
    )
  }
}
