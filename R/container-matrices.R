# The container for a features x spots matrix, or a named list of them with one for each modality.
# It has no metadata, and nothing is written to it. Its spots are those of the first matrix.

new_matrices <- function(x) {
  matrices <- if (rlang::is_bare_list(x)) x else list(counts = x)
  if (length(matrices) == 0 || !all(vapply(matrices, is_matrix_like, logical(1)))) {
    abort_cantons(
      c(
        "Can't read spots from {.arg x}, which is {.obj_type_friendly {x}}.",
        i = "Pass a Seurat or SpatialExperiment object, a list of such objects, a features x spots
             matrix, or a named list with one matrix for each modality."
      ),
      "argument"
    )
  }
  if (any(unlist(lapply(matrices, dim)) == 0)) {
    abort_cantons("{.arg x} must have at least one feature and one spot.", "argument")
  }
  lapply(matrices, \(matrix) while_reading(list(matrix = matrix), dimnames(matrix)))
  check_not_sections(matrices)
  if (length(matrices) == 1 && !rlang::is_named(matrices)) {
    names(matrices) <- "counts"
  }
  if (!rlang::is_dictionaryish(matrices)) {
    abort_not_modalities("The matrices in {.arg x} must be named, each for its modality.")
  }
  structure(matrices, class = "cantons_matrices", bare = !rlang::is_bare_list(x))
}

# Modalities may share features (genes and gene activity, say), but then they have the same spots,
# and a name such as "rna" says what they are.
check_not_sections <- function(matrices) {
  if (length(matrices) == 1) {
    return(invisible())
  }
  features <- lapply(matrices, explicit_row_names)
  same_genes <- length(Reduce(intersect, features)) > max(lengths(features)) / 2
  spots <- lapply(matrices, \(matrix) colnames(matrix) %||% seq_len(ncol(matrix)))
  same_spots <- all(vapply(spots, setequal, logical(1), spots[[1]]))
  named_as_modalities <- any(vapply(names(matrices), modality_kind, character(1)) != "other")
  if (same_genes && !(same_spots && named_as_modalities)) {
    abort_not_modalities("The matrices in {.arg x} look like sections: their genes are the same.")
  }
}

abort_not_modalities <- function(problem, .envir = parent.frame()) {
  abort_cantons(
    c(
      problem,
      i = "A list of matrices holds modalities of the same spots, each features x spots, such as
           {.code list(rna = , adt = )}.",
      i = "For sections, {.fn cbind} the matrices and pass {.arg sample}, or use {.fn cohort}."
    ),
    "modalities",
    .envir = .envir
  )
}

#' @export
container_spots.cantons_matrices <- function(x) list(n = ncol(x[[1]]), names = colnames(x[[1]]))

#' @export
container_modalities.cantons_matrices <- function(x, assay, layer) {
  spots <- container_spots(x)
  if (attr(x, "bare") && length(assay) == 1) {
    names(x) <- assay
  }
  check_known(assay, names(x), "modality")
  lapply(rlang::set_names(unique(assay %||% names(x))), function(name) {
    matrix <- x[[name]]
    part <- stored_part(matrix, explicit_row_names(matrix), match_columns(matrix, name, spots))
    stored_modality(list(part), modality_kind(name), name)
  })
}

# Each column's index among the spots.
match_columns <- function(matrix, name, spots) {
  columns <- spot_set(colnames(matrix), ncol(matrix), sprintf('modality "%s"', name))
  first <- spot_set(spots$names, spots$n, "the first modality", keys = TRUE)
  match_spots(columns, first, needed = FALSE, kind = "modalities")
}

#' @export
container_assay_names.cantons_matrices <- function(x) names(x)

#' @export
container_columns.cantons_matrices <- function(x) list()

#' @export
container_reduction_names.cantons_matrices <- function(x) character()

#' @export
container_positions.cantons_matrices <- function(x) no_positions(ncol(x[[1]]))

check_has_metadata <- function(container, name) {
  if (inherits(container, "cantons_matrices")) {
    abort_cantons(
      c(
        "Can't look up {.val {name}}, because a matrix has no metadata columns or reductions.",
        i = "Pass the values themselves, one for each spot."
      ),
      "unknown_name"
    )
  }
}

# Objects fix which way their matrices lie. For a bare one, only `coords` can tell.
check_orientation <- function(matrices, coords) {
  if (!inherits(matrices, "cantons_matrices") || !is_matrix_like(coords)) {
    return(invisible())
  }
  matrix <- matrices[[1]]
  keys <- table_keys(coords)
  if (!is.null(keys) && identical(keys, colnames(matrix))) {
    return(invisible())
  }
  by_name <- !is.null(keys) && !is.null(explicit_row_names(matrix)) &&
    all(rownames(matrix) %in% keys)
  by_size <- nrow(coords) == nrow(matrix) && nrow(coords) != ncol(matrix)
  if ((by_name || by_size) && !any(colnames(matrix) %in% keys)) {
    abort_cantons(
      c(
        "{.arg x} must be features x spots, but looks like spots x features.",
        x = "Its {nrow(matrix)} rows match {.arg coords}, and its {ncol(matrix)} columns do not.",
        i = "Transpose it with {.code t(x)}."
      ),
      "transposed"
    )
  }
}
