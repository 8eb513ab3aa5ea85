# Which of a Seurat object's assays holds what was measured. Many tools add an assay of their own
# and make it the default.

# The assay to read `layer` from, when the user names none.
default_assay_name <- function(x, layer) {
  default <- x@active.assay
  raw <- raw_assay_name(x)
  if (raw == default || is.null(layer) || identical(layer, "counts")) {
    return(raw)
  }
  # SCTransform() and integration leave their own normalised values of the same genes and cells.
  genes <- mean(assay_features(x@assays[[default]]) %in% assay_features(x@assays[[raw]]))
  if (genes > 0.9 && !is_sketch(x, default, raw)) default else raw
}

raw_assay_name <- function(x) {
  name <- x@active.assay
  default <- x@assays[[name]]
  if (assay_kind(default, name) %in% c("adt", "atac") && !is_derived_name(name)) {
    return(name)
  }
  source <- if (length(x@assays) > 1) source_assay_name(x) else name
  if (source == name || !is_derived(x, name, source)) name else source
}

# The first assay that the default one could have been made from, or else itself.
source_assay_name <- function(x) {
  default <- x@assays[[x@active.assay]]
  cells <- utils::head(assay_cell_names(default), 100)
  could_be <- function(name) {
    assay <- x@assays[[name]]
    # Corrected genes never come from proteins, though a count of neighbours may.
    is_related <- holds_counts(default) || !assay_kind(assay, name) %in% c("adt", "atac") ||
      any(assay_features(default) %in% assay_features(assay))
    holds_counts(assay) && !is_derived_name(name) && is_related &&
      any(cells %in% assay_cell_names(assay))
  }
  raw <- Filter(could_be, names(x@assays))
  recorded <- if (inherits(default, "SCTAssay")) lapply(default@SCTModel.list, attr, "umi.assay")
  rna <- Filter(\(name) assay_kind(x@assays[[name]], name) == "rna", raw)
  first_is_default <- if (identical(raw[1], x@active.assay)) raw[1]
  preferred <- c(unlist(recorded), default@assay.orig, first_is_default, rna, raw)
  c(intersect(preferred, raw), x@active.assay)[[1]]
}

holds_counts <- function(assay) {
  !inherits(assay, "SCTAssay") && length(find_layers(assay, "counts")) > 0
}

is_derived <- function(x, name, source) {
  assay <- x@assays[[name]]
  if (!holds_counts(assay) || is_derived_name(name) || is_sketch(x, name, source)) {
    return(TRUE)
  }
  features <- assay_features(assay)
  same_genes <- mean(features %in% assay_features(x@assays[[source]])) > 0.9
  if (assay_kind(assay, name) == "rna" && !same_genes) {
    return(FALSE)
  }
  if (!holds_whole_numbers(assay) || counts_labels(features, x@meta.data)) {
    return(TRUE)
  }
  if (!same_genes && assay_kind(x@assays[[source]], source) == "rna") {
    abort_cantons(
      c(
        "Can't tell whether the default assay {.val {name}} was measured or made by a tool.",
        i = "Pass {.code assay = \"{source}\"} or {.code assay = \"{name}\"}."
      ),
      "modalities"
    )
  }
  FALSE
}

# A sketch holds some of another assay's cells, under the same features.
is_sketch <- function(x, name, source) {
  part <- x@assays[[name]]
  whole <- x@assays[[source]]
  length(assay_cell_names(part)) < length(assay_cell_names(whole)) &&
    all(assay_features(part) %in% assay_features(whole))
}

holds_whole_numbers <- function(assay) {
  layer <- find_layers(assay, "counts")[[1]]
  matrix <- if (inherits(assay, "StdAssay")) assay@layers[[layer]] else assay@counts
  values <- extract_block(matrix, columns = even_sample(seq_len(ncol(matrix)), 50))@x
  isTRUE(all(values >= 0 & values == round(values)))
}

# BuildNicheAssay() counts each cell's neighbours by their label in a metadata column.
counts_labels <- function(features, metadata) {
  as_features <- \(column) gsub("[_|]", "-", as.character(unique(column)), useBytes = TRUE)
  any(vapply(metadata, \(column) !is.double(column) && all(features %in% as_features(column)), NA))
}

assay_kind <- function(assay, name) {
  if (inherits(assay, c("ChromatinAssay", "ChromatinAssay5"))) "atac" else modality_kind(name)
}

assay_features <- function(assay) {
  rownames(if (inherits(assay, "StdAssay")) assay@features else assay@data)
}

assay_cell_names <- function(assay) {
  if (inherits(assay, "StdAssay")) rownames(assay@cells) else colnames(assay@data)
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
