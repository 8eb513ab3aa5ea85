# Small helpers on matrices and graphs, in the study's order of spots.

first_columns <- function(matrix, count) matrix[, seq_len(min(count, ncol(matrix))), drop = FALSE]

centre_columns <- function(matrix) matrix - rep(colMeans(matrix), each = nrow(matrix))

# Moran's I of each column.
autocorrelation <- function(values, graph) {
  values <- centre_columns(values)
  colSums(values * as.matrix(graph %*% values)) *
    reciprocal(colSums(Matrix::colSums(graph) * values^2))
}

# A few thousand spots in compact patches, which keep their neighbours: a sample on which to
# choose a setting. Spots follow a space-filling curve, so a run of them is a patch.
patch_sample <- function(n, size, patches = 16) {
  if (n <= size) {
    return(seq_len(n))
  }
  length <- size %/% patches
  starts <- round((seq_len(patches) - 0.5) * n / patches - length / 2)
  as.integer(outer(seq_len(length), starts, `+`))
}

sub_graph <- function(graph, spots) {
  if (length(spots) == nrow(graph)) graph else graph[spots, spots, drop = FALSE]
}

with_run_seed <- function(run, code) {
  withr::with_seed(
    run$seed, code, .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion",
    .rng_sample_kind = "Rejection"
  )
}

# A row for each label that occurs, in order.
group_means <- function(points, labels) {
  sums <- rowsum(points, labels)
  unname(sums / tabulate(labels)[as.integer(rownames(sums))])
}
