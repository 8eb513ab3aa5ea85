# Reads a SpatialExperiment, or a SingleCellExperiment given `coords`. Everything in them is
# aligned by position, so barcodes may repeat between sections.

#' @export
container_spots.SingleCellExperiment <- function(x) list(n = ncol(x), names = colnames(x))

#' @export
container_columns.SingleCellExperiment <- function(x) SummarizedExperiment::colData(x)

#' @export
container_reduction_names.SingleCellExperiment <- function(x) {
  SingleCellExperiment::reducedDimNames(x)
}

#' @export
container_reduction.SingleCellExperiment <- function(x, name) {
  as.matrix(SingleCellExperiment::reducedDim(x, name, withDimnames = FALSE))
}

# cbind() keeps the record of each object that it joins. If they differ, none describes the whole.
#' @export
container_record.SingleCellExperiment <- function(x) {
  entries <- S4Vectors::metadata(x)
  records <- entries[which(names(entries) == "cantons")]
  if (length(records) > 0 && all(vapply(records, identical, logical(1), records[[1]]))) records[[1]]
}

#' @export
container_positions.SingleCellExperiment <- function(x) {
  columns <- container_columns(x)
  positions <- no_positions(ncol(x))
  if (inherits(x, "SpatialExperiment")) {
    positions$coords <- SpatialExperiment::spatialCoords(x)
    positions$y_down <- NROW(SpatialExperiment::imgData(x)) > 0
    positions$cartesian <- is_cartesian(x)
  }
  if (!is.null(columns[["sample_id"]])) {
    in_order <- \(ids) factor(ids, unique(ids))
    ids <- as.character(columns[["sample_id"]])
    positions$sample <- by_distinct(ids, \(ids) in_order(as_utf8(ids)))
  }
  positions$off_tissue <- is_off_tissue(columns, ncol(x))
  positions
}

#' @export
container_modalities.SingleCellExperiment <- function(x, assay, layer) {
  main <- SingleCellExperiment::mainExpName(x)
  alternatives <- SingleCellExperiment::altExpNames(x)
  # To a Bioconductor user, an "assay" is what this package calls a layer.
  main_layers <- SummarizedExperiment::assayNames(x)
  main_names <- main_experiment_names(x)
  check_known(assay, c(main_names, alternatives, main_layers), "assay")

  default <- raw_experiment_name(main %||% "main", alternatives)
  lapply(modality_requests(assay %||% default, layer), function(one) {
    if (one$assay %in% alternatives) {
      experiment <- SingleCellExperiment::altExp(x, one$assay, withDimnames = FALSE)
      modality <- experiment_modality(experiment, one$assay, one$layer)
      modality$passed_over <- if (is.null(assay)) main
      return(modality)
    }
    if (one$assay %in% main_names) {
      return(experiment_modality(x, one$assay, one$layer))
    }
    replace(experiment_modality(x, one$assay, one$assay), "assay", main %||% "main")
  })
}

# as.SingleCellExperiment() makes Seurat's default assay the main experiment, whatever it holds.
raw_experiment_name <- function(main, alternatives) {
  raw <- Filter(Negate(is_derived_name), alternatives)
  rna <- Filter(\(name) modality_kind(name) == "rna", raw)
  c(if (is_derived_name(main)) c(rna, raw), main)[[1]]
}

experiment_modality <- function(experiment, name, layer) {
  layers <- SummarizedExperiment::assayNames(experiment)
  check_known(layer, layers, "layer")
  if (length(SummarizedExperiment::assays(experiment, withDimnames = FALSE)) == 0) {
    abort_cantons("The experiment {.val {name}} of {.arg x} has no assay to read.", "modalities")
  }
  index <- match(layer %||% "counts", layers, nomatch = 1L)
  matrix <- SummarizedExperiment::assay(experiment, index, withDimnames = FALSE)
  types <- feature_types(SummarizedExperiment::rowData(experiment, use.names = FALSE))
  part <- stored_part(matrix, rownames(experiment), types = types)
  stored_modality(list(part), modality_kind(name), name, layers[index] %||% NA_character_)
}

main_experiment_names <- function(x) {
  c(SingleCellExperiment::mainExpName(x) %||% c("RNA", "rna"), "main")
}

#' @export
container_assay_names.SingleCellExperiment <- function(x) {
  c(main_experiment_names(x), SingleCellExperiment::altExpNames(x))
}
