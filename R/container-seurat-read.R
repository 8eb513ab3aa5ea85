# Reads Seurat objects through their slots. The accessors copy the counts, return only the first
# of several layers or images, and match layer names as patterns.

#' @export
container_spots.Seurat <- function(x) list(n = nrow(x@meta.data), names = rownames(x@meta.data))

#' @export
container_columns.Seurat <- function(x) x@meta.data

#' @export
container_assay_names.Seurat <- function(x) names(x@assays)

#' @export
container_reduction_names.Seurat <- function(x) names(x@reductions)

#' @export
container_reduction.Seurat <- function(x, name) {
  embedding <- x@reductions[[name]]@cell.embeddings
  take_rows(embedding, match_names(rownames(x@meta.data), rownames(embedding)))
}

#' @export
container_record.Seurat <- function(x) x@misc[["cantons"]]

#' @export
container_modalities.Seurat <- function(x, assay, layer) {
  check_known(assay, names(x@assays), "assay")
  requests <- modality_requests(assay %||% default_assay_name(x, layer), layer)
  lapply(requests, function(one) {
    modality <- seurat_modality(x, one$assay, one$layer)
    modality$passed_over <- if (is.null(assay) && one$assay != x@active.assay) x@active.assay
    modality
  })
}

seurat_modality <- function(x, name, layer) {
  assay <- x@assays[[name]]
  # CreateSeuratObject() makes the first of these from Cell Ranger output with several libraries.
  candidates <- layer %||% c("counts.Gene Expression", "counts", "data", layer_names(assay))
  layer <- Find(\(layer) length(find_layers(assay, layer)) > 0, candidates)
  if (is.null(layer)) {
    abort_unknown(candidates, layer_names(assay), "layer")
  }
  layers <- find_layers(assay, layer)
  cells <- assay_cells(x, name)
  parts <- lapply(layers, seurat_part, assay = assay, cells = cells)
  if (length(parts) > 1 && anyDuplicated(unlist(lapply(parts, `[[`, "spots")))) {
    abort_cantons(
      c(
        "The layers {.val {layers}} of assay {.val {name}} hold some of the same cells.",
        i = "Name one of them in {.arg layer}."
      ),
      "modalities"
    )
  }
  kind <- if (startsWith(layer, "counts.Antibody Capture")) "adt" else assay_kind(assay, name)
  stored_modality(parts, kind, name, layer)
}

# The index of each of an assay's cells among the object's.
assay_cells <- function(x, name) {
  cells <- match_names(assay_cell_names(x@assays[[name]]), rownames(x@meta.data))
  if (anyNA(cells)) {
    abort_cantons(
      c(
        "The metadata of {.arg x} has no row for {sum(is.na(cells))} cell{?s} of {.val {name}}.",
        i = "Did a join or a tibble drop the row names of {.code x@meta.data}?"
      ),
      "argument"
    )
  }
  cells
}

seurat_part <- function(layer, assay, cells) {
  if (!inherits(assay, "StdAssay")) {
    matrix <- methods::slot(assay, layer)
    columns <- match_names(colnames(matrix), colnames(assay@data))
    rows <- match_names(rownames(matrix), rownames(assay@meta.features))
    types <- feature_types(assay@meta.features)[rows]
    return(stored_part(matrix, rownames(matrix), cells[columns], types))
  }
  # Layers have no names of their own. Two logical matrices say which features and cells they hold.
  holds <- \(map) which(.subset(map, TRUE, layer), useNames = FALSE)
  rows <- holds(assay@features)
  stored_part(
    assay@layers[[layer]], rownames(assay@features)[rows], cells[holds(assay@cells)],
    types = feature_types(assay@meta.data)[rows]
  )
}
