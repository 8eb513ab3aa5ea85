# Matrices that the core can't borrow, such as those on disk, are served to it in blocks of columns.

is_in_memory <- function(matrix) {
  inherits(matrix, "dgCMatrix") || (is.atomic(matrix) && !isS4(matrix))
}

# Whether a block gets to the core without its zeros, and so may hold many more columns.
stays_sparse <- function(matrix) {
  inherits(matrix, "IterableMatrix") ||
    (inherits(matrix, "DelayedArray") && DelayedArray::is_sparse(matrix))
}

# Whether a sparse matrix is stored feature by feature, so that any block of spots scans all of it.
is_row_major <- function(matrix) {
  if (inherits(matrix, "IterableMatrix")) {
    return(isTRUE(attr(matrix, "transpose")))
  }
  stays_sparse(matrix) && identical(DelayedArray::chunkdim(matrix), c(1L, ncol(matrix)))
}

# The slots of some columns of a modality's part.
read_block <- function(part, columns) {
  block <- while_reading(part, extract_block(part$matrix, columns = columns))
  list(block@p, block@i, block@x)
}

# Some rows or columns or both, as a dgCMatrix. A DelayedArray's `[` would read the names of all its
# spots from the file, for every block.
extract_block <- function(matrix, rows = NULL, columns = NULL) {
  as_sparse(if (!inherits(matrix, "DelayedArray")) {
    some_rows <- if (is.null(rows)) matrix else matrix[rows, , drop = FALSE]
    if (is.null(columns)) some_rows else some_rows[, columns, drop = FALSE]
  } else if (DelayedArray::is_sparse(matrix)) {
    DelayedArray::extract_sparse_array(matrix, list(rows, columns))
  } else {
    DelayedArray::extract_array(matrix, list(rows, columns))
  })
}

# Notes in the parts on disk which sections they hold, for errors to name.
note_sections <- function(modality, sample) {
  note <- function(part) {
    if (!is_in_memory(part$matrix) && nlevels(sample) > 1) {
      part$sections <- levels(drop_levels(sample[part$spots]))
    }
    part
  }
  replace(modality, "parts", list(lapply(modality$parts, note)))
}

# The value of `code`, which reads from a part's matrix.
while_reading <- function(part, code) {
  withCallingHandlers(code, error = function(error) {
    problem <- if (length(part$sections) > 0) {
      "Can't read the matrix of section{?s} {.val {part$sections}}."
    } else {
      "Can't read the {.cls {class(part$matrix)[[1]]}} matrix in {.arg x}."
    }
    abort_cantons(
      c(problem, i = "Has a file on disk been moved?"), "read",
      parent = error
    )
  })
}
