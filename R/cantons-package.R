#' @keywords internal
#' @useDynLib cantons, .registration = TRUE
#' @importFrom rlang %||% .data
#' @importClassesFrom Matrix dgCMatrix
"_PACKAGE"
