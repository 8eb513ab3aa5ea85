# Cell types as one more modality: each spot's share of each type, which smoothing makes a mixture.

cell_types_name <- "cell_types"

# With nothing else to fit, they are the input.
cell_types_alone <- function(cell_types, types = NULL) {
  if (is.null(cell_types) || is_string(cell_types)) {
    abort_cantons(
      "Without {.arg x}, {.arg cell_types} must be a label or a row of proportions for each spot.",
      "argument"
    )
  }
  rlang::set_names(list(type_shares(cell_types, types)), cell_types_name)
}

# The study with `cell_types` beside its modalities. `types` are a fit's, for new spots.
with_cell_types <- function(study, cell_types, run, types = NULL) {
  if (!is.null(cell_types) && !cell_types_name %in% names(study$modalities)) {
    study$reading$cell_types <- if (is_string(cell_types)) cell_types
    values <- if (is_string(cell_types)) read_column(study$source, cell_types) else cell_types
    shares <- type_shares(values, types)
    modality <- read_modalities(rlang::set_names(list(shares), cell_types_name))$modalities[[1]]
    modality <- subset_modality(modality, match_type_columns(study, shares)[study$spots])
    modality$raw <- summarize_view(raw_view(modality), run)
    study$modalities[[cell_types_name]] <- modality
  }
  if (cell_types_name %in% names(study$modalities)) {
    study$modalities[[cell_types_name]]$kind <- "cell_types"
  }
  study
}

# The column of `shares` for each spot of the `input`.
match_type_columns <- function(input, shares) {
  match_spots(input_spots(input), spot_set(colnames(shares), ncol(shares), "`cell_types`"))
}

is_cell_types <- function(modality) identical(modality$kind, "cell_types")

# Types x spots. A spot's shares sum to one, or to zero if its type is unknown.
type_shares <- function(cell_types, types = NULL) {
  if (is.data.frame(cell_types) && ncol(cell_types) == 1) {
    cell_types <- stats::setNames(cell_types[[1]], explicit_row_names(cell_types))
  }
  is_labels <- is_label_vector(cell_types)
  shares <- if (is_labels) label_shares(cell_types) else proportion_shares(cell_types)
  if (is.null(types)) {
    if (is_labels) {
      check_type_count(nrow(shares), ncol(shares))
    }
    seen <- Matrix::rowSums(shares) > 0
    if (sum(seen) < 2) {
      abort_cantons("{.arg cell_types} must hold two types or more, not {sum(seen)}.", "argument")
    }
    return(shares[seen, , drop = FALSE])
  }
  known <- match(rownames(shares), types)
  if (sum(shares[!is.na(known), ]) < sum(shares) / 2) {
    abort_cantons(
      c(
        "Most of {.arg cell_types} are not among the fit's types.",
        x = "It has {.val {first_few(rownames(shares)[is.na(known)])}}.",
        i = "The fit has {.val {first_few(types)}}."
      ),
      "features"
    )
  }
  to_known <- Matrix::sparseMatrix(
    known[!is.na(known)], which(!is.na(known)),
    x = 1, dims = c(length(types), nrow(shares)), dimnames = list(types, NULL)
  )
  to_known %*% shares
}

label_shares <- function(cell_types) {
  labels <- drop_levels(as_labels(cell_types))
  typed <- which(!is.na(labels))
  Matrix::sparseMatrix(
    as.integer(labels)[typed], typed,
    x = 1, dims = c(nlevels(labels), length(labels)),
    dimnames = list(levels(labels), names(cell_types))
  )
}

check_type_count <- function(n_types, n_spots) {
  if (n_types > max(min(n_spots / 2, max_cell_types), 10)) {
    abort_cantons(
      c(
        "{.arg cell_types} must group the spots into {max_cell_types} types at most, but has
         {n_types} values for {n_spots} spots.",
        i = "Is it a measurement or a spot's id? Proportions go in a spots x types matrix."
      ),
      "argument"
    )
  }
}

proportion_shares <- function(cell_types) {
  table <- if (is.data.frame(cell_types)) as.matrix(cell_types) else cell_types
  is_numbers <- inherits(table, "Matrix") || is.matrix(table) && (
    is.numeric(table) || is.logical(table)
  )
  if (!is_numbers) {
    expected <- "labels, the name of a metadata column, or a spots x types matrix of proportions"
    abort_argument(cell_types, "cell_types", expected)
  }
  shares <- Matrix::t(as_sparse(table))
  shares@x[is.na(shares@x)] <- 0
  if (any(shares@x < 0 | is.infinite(shares@x))) {
    abort_cantons("{.arg cell_types} must not hold negative or infinite proportions.", "values")
  }
  shares@x <- shares@x * rep(reciprocal(Matrix::colSums(shares)), diff(shares@p))
  rownames(shares) <- unique_names(rownames(shares), nrow(shares))
  shares
}
