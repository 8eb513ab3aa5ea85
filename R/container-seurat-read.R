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
  wants_counts <- is.null(layer) || identical(layer, "counts")
  assay <- assay %||% if (wants_counts) raw_assay_name(x) else x@active.assay
  lapply(modality_requests(assay, layer), \(one) seurat_modality(x, one$assay, one$layer))
}

# The default assay, unless it was derived from another: by SCTransform(), or by integration, which
# leaves no counts.
raw_assay_name <- function(x) {
  is_raw <- \(assay) !inherits(assay, "SCTAssay") && length(find_layers(assay, "counts")) > 0
  default <- x@assays[[x@active.assay]]
  if (is_raw(default) || assay_kind(default, x@active.assay) %in% c("adt", "atac")) {
    return(x@active.assay)
  }
  raw <- names(Filter(is_raw, x@assays))
  sources <- if (inherits(default, "SCTAssay")) lapply(default@SCTModel.list, attr, "umi.assay")
  rna <- Filter(\(name) assay_kind(x@assays[[name]], name) == "rna", raw)
  c(intersect(c(unlist(sources), default@assay.orig, rna), raw), x@active.assay)[[1]]
}

assay_kind <- function(assay, name) {
  if (inherits(assay, c("ChromatinAssay", "ChromatinAssay5"))) "atac" else modality_kind(name)
}

layer_names <- function(assay) {
  if (inherits(assay, "StdAssay")) {
    return(names(assay@layers))
  }
  Filter(\(name) all(dim(methods::slot(assay, name)) > 0), c("counts", "data", "scale.data"))
}

# The layer of that name, or the pieces that split() and merge() make of it.
find_layers <- function(assay, layer) {
  layers <- layer_names(assay)
  if (layer %in% layers) layer else layers[startsWith(layers, paste0(layer, "."))]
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
  stored_modality(parts, assay_kind(assay, name), name, layer)
}

# The index of each of an assay's cells among the object's.
assay_cells <- function(x, name) {
  assay <- x@assays[[name]]
  names <- if (inherits(assay, "StdAssay")) rownames(assay@cells) else colnames(assay@data)
  cells <- match_names(names, rownames(x@meta.data))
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
    return(stored_part(matrix, rownames(matrix), cells[columns]))
  }
  # Layers have no names of their own. Two logical matrices say which features and cells they hold.
  holds <- \(map) which(.subset(map, TRUE, layer), useNames = FALSE)
  features <- rownames(assay@features)[holds(assay@features)]
  stored_part(assay@layers[[layer]], features, cells[holds(assay@cells)])
}
