# A modality is a features x spots matrix held as parts: the user's own matrices, each with the
# index of its rows among the features and of its columns among the spots (NA to ignore one).
# Joining sections and choosing spots change the indices only, so counts are never copied.

# A modality as one container stores it, in an `assay` and a `layer`. Its parts name their features.
stored_modality <- function(parts, kind, assay = NA_character_, layer = NA_character_) {
  list(parts = parts, kind = kind, assay = assay, layer = layer)
}

stored_part <- function(matrix, features, spots = seq_len(ncol(matrix))) {
  list(matrix = as_readable(matrix), features = unique_names(features, nrow(matrix)), spots = spots)
}

unique_names <- function(names, n) {
  names <- as.character(names %||% character(n))
  missing <- which(is.na(names) | !nzchar(names))
  names[missing] <- sprintf("feature%d", missing)
  if (anyDuplicated(names)) make.unique(names) else names
}

modality_kind <- function(name) {
  spellings <- c(
    atac = "atac|peak|chromatin",
    adt = "adt|protein|proteom|^prot$|antibod|^cite",
    rna = "rna|gene|gex|^sct|^counts|^main$|^spatial|xenium|vizgen|nanostring|originalexp"
  )
  matches <- vapply(spellings, grepl, logical(1), x = name, ignore.case = TRUE)
  c(names(spellings)[matches], "other")[[1]]
}

# Joins one modality of several containers, which hold `sizes` spots, on their shared features.
join_modality <- function(stored, sizes) {
  shift <- function(modality, offset) {
    lapply(modality$parts, function(part) replace(part, "spots", list(part$spots + offset)))
  }
  parts <- do.call(c, unname(Map(shift, stored, cumsum(sizes) - sizes)))
  features <- features_in_all(lapply(parts, `[[`, "features"))
  parts <- lapply(parts, function(part) {
    replace(part, "features", list(match_names(part$features, features)))
  })
  joined <- list(features = features, n_spots = sum(sizes), parts = parts)
  structure(c(joined, stored[[1]][c("kind", "assay", "layer")]), class = "cantons_modality")
}

features_in_all <- function(features) {
  shared <- Reduce(intersect, features)
  if (length(shared) == 0) {
    examples <- unlist(lapply(features, utils::head, 1))
    abort_cantons(
      c(
        "The sections or layers of {.arg x} have no feature in common.",
        i = "Their first features are {.val {examples}}. Do all use the same kind of gene id?"
      ),
      "features",
      examples = examples
    )
  }
  shared
}

# Whether each spot has a column in one of the parts.
covered_spots <- function(modality) {
  tabulate(unlist(lapply(modality$parts, `[[`, "spots")), modality$n_spots) > 0
}

# The modality on `spots` (distinct indices), in that order.
subset_modality <- function(modality, spots) {
  index <- rep(NA_integer_, modality$n_spots)
  index[spots] <- seq_along(spots)
  parts <- lapply(modality$parts, function(part) replace(part, "spots", list(index[part$spots])))
  modality$parts <- Filter(function(part) !all(is.na(part$spots)), parts)
  modality$n_spots <- length(spots)
  modality
}

# A few features (indices) x all spots, as a dgCMatrix.
modality_matrix <- function(modality, features) {
  blocks <- lapply(modality$parts, function(part) {
    while_reading(part, extract_block(part$matrix, rows = match(features, part$features)))
  })
  spots <- unlist(lapply(modality$parts, `[[`, "spots"))
  matrix <- do.call(cbind, blocks)[, order(spots, na.last = NA), drop = FALSE]
  dimnames(matrix) <- list(modality$features[features], NULL)
  matrix
}

# The core borrows a dgCMatrix or a base matrix, and reads classes from outside Matrix in blocks.
as_readable <- function(matrix) {
  if (is.data.frame(matrix)) {
    check_numeric_columns(matrix)
    matrix <- as.matrix(matrix)
  }
  if (inherits(matrix, "Matrix") && !inherits(matrix, "dgCMatrix")) {
    check_well_formed(matrix)
    matrix <- if (inherits(matrix, "denseMatrix")) as.matrix(matrix) else as_sparse(matrix)
  }
  if (is.matrix(matrix) && !typeof(matrix) %in% c("double", "integer", "logical")) {
    abort_cantons("{.arg x} must hold numbers, not {typeof(matrix)} values.", "values")
  }
  matrix
}

check_numeric_columns <- function(table) {
  numeric <- vapply(table, \(column) is.numeric(column) || is.logical(column), logical(1))
  if (!all(numeric)) {
    abort_cantons(
      c(
        "{.arg x} must hold numbers only, but has other values in {.val {names(table)[!numeric]}}.",
        i = "Feature names belong in the row names."
      ),
      "values"
    )
  }
}

# The (assay, layer) pair of each modality asked for, named. Either may be NULL for the default.
modality_requests <- function(assay, layer) {
  n <- max(length(assay), length(layer))
  if (!all(c(length(assay), length(layer)) %in% c(0, 1, n))) {
    abort_cantons("{.arg layer} must name one layer, or one for each {.arg assay}.", "argument")
  }
  requests <- Map(list, assay = assay, layer = layer %||% list(NULL))
  if (anyDuplicated(unname(requests))) {
    abort_cantons("{.arg assay} and {.arg layer} must not name a modality twice.", "argument")
  }
  labels <- rep_len(assay, n)
  rlang::set_names(requests, if (anyDuplicated(labels)) paste(labels, layer, sep = ".") else labels)
}

#' @export
for_core.cantons_modality <- function(value, guard) {
  core_part <- function(part) {
    matrix <- part$matrix
    serve <- \(columns) read_block(part, columns)
    list(
      matrix = if (is_in_memory(matrix)) for_core(matrix, guard) else guard(serve),
      features = part$features, spots = part$spots, stays_sparse = stays_sparse(matrix)
    )
  }
  parts <- lapply(value$parts, core_part)
  list(parts = parts, n_features = length(value$features), n_spots = value$n_spots)
}

subset_features <- function(modality, features) {
  index <- match_names(modality$features, features)
  reindex <- \(part) replace(part, "features", list(index[part$features]))
  modality$parts <- lapply(modality$parts, reindex)
  modality$features <- features
  modality
}
