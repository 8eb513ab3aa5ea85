# A graph that the user brings.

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
  nodes <- spot_set(rownames(graph), nrow(graph), "`graph`")
  rows <- match_spots(input_spots(study), nodes)[study$spots]
  graph <- graph[rows, rows, drop = FALSE]
  Matrix::diag(graph) <- 0
  graph <- Matrix::drop0(graph)
  if (is_cohort_study(study)) {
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
