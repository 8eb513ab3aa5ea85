# Small helpers on vectors, matrices and graphs.

first_columns <- function(matrix, count) {
  if (count < ncol(matrix)) matrix[, seq_len(count), drop = FALSE] else matrix
}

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

# Seeds R's stream until the caller returns, with generators that ignore the user's RNGkind().
local_own_stream <- function(seed, frame = parent.frame()) {
  withr::local_seed(
    seed, frame,
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
}

with_run_seed <- function(run, code) {
  local_own_stream(run$seed)
  code
}

# A row for each label that occurs, in order.
group_means <- function(points, labels) {
  sums <- rowsum(points, labels)
  unname(sums / tabulate(labels)[as.integer(rownames(sums))])
}

# The sum of squares and products about each point's own group's mean.
within_scatter <- function(points, labels) {
  rows <- match(labels, sort(unique(labels)))
  crossprod(points - group_means(points, labels)[rows, , drop = FALSE])
}

# At most `size` of `items`, evenly spaced: a sample that needs no random numbers.
even_sample <- function(items, size) {
  items[round(seq(1, length(items), length.out = min(size, length(items))))]
}

as_double <- function(matrix) {
  if (!is.double(matrix)) {
    storage.mode(matrix) <- "double"
  }
  matrix
}

sum_field <- function(items, field) Reduce(`+`, lapply(items, `[[`, field))
