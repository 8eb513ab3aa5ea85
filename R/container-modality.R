# A modality is a features x spots matrix held as parts: the user's own matrices, each with the
# index of its rows among the features and of its columns among the spots (NA to ignore one).
# Joining sections and choosing spots change the indices only, so counts are never copied.

# A modality as one container stores it, in an `assay` and a `layer`. Its parts name their features,
# and may give their types. It may add `left_out`, the kinds of the rows to ignore, named by
# feature, and `passed_over`, a default assay that was not read.
stored_modality <- function(parts, kind, assay = NA_character_, layer = NA_character_) {
  list(parts = parts, kind = kind, assay = assay, layer = layer)
}

stored_part <- function(matrix, features, spots = seq_len(ncol(matrix)), types = NULL) {
  features <- unique_names(features, nrow(matrix))
  list(matrix = as_readable(matrix), features = features, spots = spots, types = types)
}

unique_names <- function(names, n) {
  names <- as.character(names %||% character(n))
  missing <- which(is.na(names) | !nzchar(names))
  names[missing] <- sprintf("feature%d", missing)
  if (anyDuplicated(names)) make.unique(names) else names
}

# Joins one modality of several containers, which hold `sizes` spots. `join` gives its features from
# those of the parts. A part that lacks one counts as zero.
join_modality <- function(stored, sizes, join = features_in_all) {
  shift <- function(modality, offset) {
    move <- \(part) replace(part, "spots", list(part$spots + offset))
    if (offset == 0) modality$parts else lapply(modality$parts, move)
  }
  parts <- do.call(c, unname(Map(shift, stored, cumsum(sizes) - sizes)))
  left_out <- unlist(lapply(unname(stored), `[[`, "left_out")) %||% character()
  own <- lapply(parts, \(part) part$features[!part$features %in% names(left_out)])
  features <- join(own)
  parts <- lapply(parts, function(part) {
    list(matrix = part$matrix, features = match_names(part$features, features), spots = part$spots)
  })
  joined <- list(
    features = features, n_spots = sum(sizes), parts = parts,
    left_out = left_out[left_out != "main" & !duplicated(names(left_out))],
    lost_features = any(lengths(own) > length(features)), passed_over = stored[[1]]$passed_over
  )
  structure(c(joined, stored[[1]][c("kind", "assay", "layer")]), class = "cantons_modality")
}

# As Seurat's JoinLayers() has them. A section that shares none with the rest has other ids.
features_in_any <- function(features) {
  all <- unlist(features, use.names = FALSE)
  repeated <- all[duplicated(all)]
  if (!all(vapply(features, \(own) any(own %in% repeated), NA))) {
    return(features_in_all(features))
  }
  unique(all)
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
  tabulate(stack_values(lapply(modality$parts, `[[`, "spots")), modality$n_spots) > 0
}

# The modality on `spots` (distinct indices), in that order.
subset_modality <- function(modality, spots) {
  if (length(modality$parts) == 1 && is_every_row(spots, modality$n_spots)) {
    return(modality)
  }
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
    rows <- match(features, part$features)
    held <- !is.na(rows)
    block <- while_reading(part, extract_block(part$matrix, rows = replace(rows, !held, 1L)))
    if (all(held)) block else Matrix::drop0(block * held)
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
