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
  graph <- neighbour_graph(study, method, k, run, radius)
  if (method == "radius") {
    check_connected(graph, study, radius, run)
  }
  graph_in_input_order(graph, study, run)
}

neighbour_graph <- function(study, method, k, run, radius = NULL) {
  as_graph(call_core(
    "spatial_graph",
    coords = study$coords, sample = study$sample, method = method, k = k, radius = radius, run = run
  ))
}

# The user's graph, or else the method's own.
study_graph <- function(study, method, k, run) {
  study$graph %||% neighbour_graph(study, method, k, run)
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
    spacing <- stats::median(neighbour_graph(study, "distances", 1, run)@x)
    abort_cantons(
      c(
        "A {.arg radius} of {radius} leaves {alone} of {n_spots(study)} spots without neighbours.",
        i = if (!is.na(spacing)) "The typical spacing between spots is {signif(spacing, 3)}."
      ),
      "radius"
    )
  }
}

# A user's graph, checked and in the study's order.
arrange_graph <- function(graph, study) {
  if (is.null(graph)) {
    return(NULL)
  }
  is_plain <- is.matrix(graph) && (is.numeric(graph) || is.logical(graph))
  if (!is_plain && !inherits(graph, "Matrix")) {
    abort_argument(graph, "graph", "a spots x spots matrix")
  }
  if (isS4(graph)) {
    check_well_formed(graph)
  }
  # Seurat's Graph extends dgCMatrix.
  graph <- methods::as(as_sparse(graph), "dgCMatrix")
  problem <- graph_problem(graph, study$n_input)
  if (!is.null(problem)) {
    abort_cantons(paste0("{.arg graph} must ", problem, "."), "graph")
  }
  names <- rlang::set_names(seq_len(nrow(graph)), rownames(graph))
  rows <- match_spots(study$spot_names, study$n_input, names, "x", "graph")[study$spots]
  graph <- graph[rows, rows, drop = FALSE]
  Matrix::diag(graph) <- 0
  graph <- Matrix::drop0(graph)
  if (!is.null(study$cohort)) {
    check_within_shards(graph, study$shards)
  }
  graph
}

check_within_shards <- function(graph, shards) {
  inside <- vapply(shards, \(spots) Matrix::nnzero(sub_graph(graph, spots)), numeric(1))
  if (sum(inside) < length(graph@x)) {
    abort_cantons(
      c(
        "{.arg graph} must not join two sections of a cohort, which are never loaded together.",
        i = "Remove those edges, or fit the sections as a list of objects."
      ),
      "graph"
    )
  }
}

graph_problem <- function(graph, n) {
  if (nrow(graph) != ncol(graph)) {
    sprintf("be square, not %d x %d", nrow(graph), ncol(graph))
  } else if (nrow(graph) != n) {
    sprintf("have a row for each of the %d spots, not %d rows", n, nrow(graph))
  } else if (!all(is.finite(graph@x))) {
    "not hold NA or infinite weights"
  } else if (any(graph@x < 0)) {
    "not hold negative weights"
  } else if (max(graph) > max_strength) {
    "not hold weights above 1e6. Change their units"
  } else if (max(abs(graph - Matrix::t(graph))) > 1e-6 * max(graph)) {
    "be symmetric. {.code (graph + t(graph)) / 2} is"
  }
}
