#' Count the cell types in each domain
#'
#' Says what each domain is made of, from a type for each cell or from the proportions that a
#' deconvolution gives each spot. Spots without a domain or a type are left out.
#'
#' @inheritParams domain_patches
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, a [cohort()] of them,
#'   or a `cantons_fit`. With `group`, a features x spots matrix will do.
#' @param cell_types A vector with a type for each spot, or the name of such a metadata column. Or
#'   a spots x types matrix or data frame of proportions, or the names of its metadata columns.
#'   Numbers of cells will do for proportions, and a spot then counts by its total.
#' @param by_section Whether to describe each section apart.
#' @param sample Each spot's section, as a vector or the name of a metadata column. The default is
#'   the fit's sections, or else the object's.
#'
#' @returns A data frame of class `cantons_composition`, with a row for each domain and type:
#'   * `sample`, with `by_section`.
#'   * `domain`, `cell_type`.
#'   * `n`: the number of spots, or the sum of the proportions.
#'   * `share`: of the domain, from 0 to 1.
#'   * `log2_enrichment`: the log2 ratio of that to the type's share of all domains together, in the
#'     same section with `by_section`. It is `-Inf` where the domain lacks the type.
#' @family architecture
#' @seealso [plot.cantons_composition()]
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 600, n_genes = 20, n_domains = 3, resolution = "cell")
#' composition <- domain_composition(tissue$counts, tissue$cell_type, group = tissue$domain)
#' subset(composition, domain == 1)
#' plot(composition)
domain_composition <- function(x, cell_types, name = NULL, group = NULL, by_section = FALSE,
                               sample = NULL, data = NULL) {
  if (missing(cell_types)) {
    abort_cantons("{.arg cell_types} must give each spot's type or proportions.", "argument")
  }
  check_flag(by_section)
  map <- read_map(x, map_request(name, group, data, sample = sample), "domain")
  types <- read_type_weights(map, cell_types)
  if (!by_section) {
    map$sample <- one_batch(map$spots$n)
  }
  cell <- as_factor(cell_index(map$sample, map$domain))
  check_table_size(nlevels(cell) * as.double(ncol(types)))
  n <- as.matrix(Matrix::crossprod(types, indicator_matrix(as.integer(cell), nlevels(cell))))
  if (sum(n) == 0) {
    abort_cantons("No spot has both a domain and a cell type.", "no_domains")
  }
  first <- match(seq_len(nlevels(cell)), as.integer(cell))[colSums(n) > 0]
  n <- n[rowSums(n) > 0, colSums(n) > 0, drop = FALSE]
  composition <- composition_table(n, map$sample[first], map$domain[first])
  structure(
    composition[by_section | names(composition) != "sample"],
    class = c("cantons_composition", "data.frame")
  )
}

# `n` has a row for each type, and a column for each pair of `sample` and `domain`.
composition_table <- function(n, sample, domain) {
  share <- proportions(n, 2)
  sample <- drop_levels(sample)
  overall <- t(proportions(rowsum(t(n), sample), 1))[, sample, drop = FALSE]
  data.frame(
    sample = sample[col(n)], domain = drop_levels(domain)[col(n)],
    cell_type = new_factor(c(row(n)), rownames(n)), n = c(n), share = c(share),
    log2_enrichment = replace(c(log2(share / overall)), c(n) == 0, -Inf)
  )
}

# Spots x types: how much of each type a spot holds.
read_type_weights <- function(map, cell_types) {
  if (names_several_columns(cell_types, map$spots$n)) {
    return(as_proportions(list2DF(read_columns(map, as.list(rlang::set_names(cell_types))))))
  }
  # What `object[["column"]]` gives in Seurat.
  if (is.data.frame(cell_types) && ncol(cell_types) == 1) {
    cell_types <- stats::setNames(cell_types[[1]], explicit_row_names(cell_types))
  }
  if (length(dim(cell_types)) == 2) {
    return(spot_proportions(map, cell_types))
  }
  labels <- read_variables(map, list(cell_types = cell_types))[[1]]
  if (is.double(labels) && any(labels %% 1 != 0, na.rm = TRUE)) {
    abort_cantons(
      c("{.arg cell_types} must be labels, not fractions.", i = "Proportions go in a matrix."),
      "argument"
    )
  }
  labels <- as_labels(labels)
  weights <- indicator_matrix(as.integer(labels), nlevels(labels))
  colnames(weights) <- levels(labels)
  weights
}

names_several_columns <- function(value, n_spots) {
  is.character(value) && length(value) > 1 && length(value) < n_spots && is.null(names(value)) &&
    !anyDuplicated(value)
}

# A deconvolution often drops the spots that it can't resolve, so some may have no row.
spot_proportions <- function(map, table) {
  if (nrow(table) != map$spots$n && ncol(table) == map$spots$n) {
    abort_cantons("{.arg cell_types} must be spots x types, not types x spots.", "argument")
  }
  rows <- spot_set(explicit_row_names(table), nrow(table), arg_label("cell_types"))
  places <- match_spots(map$spots, rows, needed = FALSE)
  weights <- as_proportions(table)
  if (identical(places, seq_len(nrow(table)))) {
    return(weights)
  }
  indicator_matrix(places, nrow(table)) %*% weights
}

as_proportions <- function(table) {
  weights <- if (inherits(table, "sparseMatrix")) as_sparse(table) else as.matrix(table)
  values <- if (is.matrix(weights)) weights else weights@x
  is_numbers <- is.numeric(values) || is.logical(values)
  if (!is_numbers || min(0, values, na.rm = TRUE) < 0 || max(0, values, na.rm = TRUE) == Inf) {
    abort_cantons("The proportions in {.arg cell_types} must be numbers of 0 or more.", "values")
  }
  if (anyNA(values)) {
    weights[is.na(Matrix::rowSums(weights)), ] <- 0
  }
  dimnames(weights) <- list(NULL, make.unique(colnames(table) %||% paste(seq_len(ncol(table)))))
  weights
}
