#' @keywords internal
#' @importFrom rlang %||% .data
#' @importClassesFrom Matrix dgCMatrix
"_PACKAGE"
