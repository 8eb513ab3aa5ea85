# Small helpers on matrices and graphs.

first_columns <- function(matrix, count) {
  if (count < ncol(matrix)) matrix[, seq_len(count), drop = FALSE] else matrix
}

centre_columns <- function(matrix) matrix - rep(colMeans(matrix), each = nrow(matrix))

# Moran's I of each column.
autocorrelation <- function(values, graph, run) {
  call_core("moran", values = values, graph = graph, run = run)
}

# The mean of each column's squares, without a copy of the matrix.
mean_squares <- function(matrix) diag(crossprod(matrix), names = FALSE) / nrow(matrix)

sub_graph <- function(graph, spots) {
  if (length(spots) == nrow(graph)) {
    return(graph)
  }
  section_graph(graph, spots) %||% graph[spots, spots, drop = FALSE]
}

# The graph of a run of spots that no edge leaves, or else NULL. It costs only their own edges.
section_graph <- function(graph, spots) {
  if (length(spots) == 0 || any(diff(spots) != 1)) {
    return(NULL)
  }
  before <- as.integer(spots[[1]]) - 1L
  starts <- graph@p[before + seq_len(length(spots) + 1)]
  edges <- starts[[1]] + seq_len(starts[[length(starts)]] - starts[[1]])
  ends <- graph@i[edges] - before
  if (all(ends >= 0 & ends < length(spots))) {
    as_graph(list(p = starts - starts[[1]], i = ends, x = graph@x[edges]))
  }
}

# A row for each label that occurs, in order.
group_means <- function(points, labels) {
  if (is_kept(points)) {
    return(call_core("group_means", values = points, labels = as.integer(labels), run = points$run))
  }
  sums <- rowsum(points, labels)
  unname(sums / tabulate(labels)[as.integer(rownames(sums))])
}

# The sum of squares and products about each point's own group's mean.
within_scatter <- function(points, labels) {
  rows <- match(labels, sort(unique(labels)))
  crossprod(points - group_means(points, labels)[rows, , drop = FALSE])
}

as_double <- function(matrix) {
  if (!is.double(matrix)) {
    storage.mode(matrix) <- "double"
  }
  matrix
}

# The rows of a matrix, or the items of a vector, uncopied if they are all wanted in order.
take_rows <- function(values, rows) {
  if (is_every_row(rows, NROW(values))) {
    values
  } else if (length(dim(values)) == 2) {
    values[rows, , drop = FALSE]
  } else {
    values[rows]
  }
}

# Whether `rows` is seq_len(n), which need not be made.
is_every_row <- function(rows, n) {
  length(rows) == n && identical(rows[c(1L, n)], c(1L, n)) &&
    isFALSE(is.unsorted(rows, strictly = TRUE))
}

stack_rows <- function(matrices) {
  if (length(matrices) == 1) matrices[[1]] else do.call(rbind, unname(matrices))
}

stack_columns <- function(matrices) {
  if (length(matrices) == 1) matrices[[1]] else do.call(cbind, unname(matrices))
}

one_hot <- function(labels, k = max(labels)) {
  indicators <- matrix(0, length(labels), k)
  indicators[cbind(seq_along(labels), labels)] <- 1
  indicators
}

# Per spot. Zeros get one, so that it can be divided by.
root_mean_square <- function(scores) {
  size <- norm(scores, "F") / sqrt(nrow(scores))
  if (size > 0) size else 1
}

as_sparse <- function(matrix) {
  in_memory <- is.matrix(matrix) || inherits(matrix, "Matrix")
  steps <- if (in_memory) c("generalMatrix", "CsparseMatrix", "dMatrix") else "dgCMatrix"
  Reduce(methods::as, steps, matrix)
}

# Matrix's conversions trust the indices, and would write out of bounds.
check_well_formed <- function(matrix) {
  problem <- methods::validObject(matrix, test = TRUE)
  if (is.character(problem)) {
    abort_cantons(c("{.arg x} holds a malformed matrix.", x = "{problem}"), "values")
  }
}

# The first test is the usual case, and copies nothing.
same_values <- function(a, b) identical(a, b) || identical(unname(a), unname(b))

explicit_row_names <- function(table) {
  if (!is.data.frame(table) || .row_names_info(table) > 0) rownames(table)
}

table_columns <- function(table) {
  columns <- if (!inherits(table, c("data.frame", "DataFrame"))) {
    values <- as.matrix(table)
    # By place, since a column would come with a copy of the row names.
    n <- nrow(values)
    lapply(seq_len(ncol(values)) - 1, \(j) values[seq.int(j * n + 1, length.out = n)])
  } else {
    as.list(table)
  }
  rlang::set_names(columns, colnames(table) %||% seq_along(columns))
}

# Rows of `a` x rows of `b`.
squared_distances <- function(a, b) {
  pmax(outer(rowSums(a^2), rowSums(b^2), `+`) - 2 * tcrossprod(a, b), 0)
}

# The entry in each row's own column.
row_picks <- function(matrix, columns) matrix[cbind(seq_along(columns), columns)]

# list(rows, distances): each of `points`' nearest row of `among`, and the squared distance to it.
nearest_rows <- function(points, among) {
  distances <- squared_distances(points, among)
  rows <- max.col(-distances, "first")
  list(rows = rows, distances = row_picks(distances, rows))
}

# Each column's standard deviation, without a copy of the matrix.
column_deviations <- function(matrix) {
  n <- nrow(matrix)
  sqrt(pmax(mean_squares(matrix) - unname(colMeans(matrix))^2, 0) * n / max(n - 1, 1))
}

# Some rows, as doubles without names.
plain_rows <- function(matrix, rows) as_double(named_rows(matrix, rows, NULL))
