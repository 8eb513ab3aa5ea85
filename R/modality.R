as_sparse <- function(matrix) {
  for (class in c("CsparseMatrix", "generalMatrix", "dMatrix")) {
    matrix <- methods::as(matrix, class)
  }
  matrix
}
