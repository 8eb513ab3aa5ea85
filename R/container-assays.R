# From the names in `assay` and `layer` to stored modalities. A name is one of a container's assays,
# or else one of its reductions, or else the kind of some rows among its genes.

find_modalities <- function(container, assay, layer) {
  unusual <- setdiff(assay, container_assay_names(container))
  found <- lapply(rlang::set_names(as.character(unusual)), unusual_modality, container, layer)
  if (all(lengths(found) == 0)) {
    return(container_modalities(container, assay, layer))
  }
  lapply(modality_requests(assay, layer), function(one) {
    unusual_modality(one$assay, container, one$layer) %||%
      container_modalities(container, one$assay, one$layer)[[1]]
  })
}

unusual_modality <- function(name, container, layer) {
  if (name %in% container_assay_names(container)) {
    return(NULL)
  }
  if (name %in% container_reduction_names(container)) {
    return(reduction_modality(container, name))
  }
  if (modality_kind(name) %in% c("adt", "atac")) {
    embedded_modality(container_modalities(container, NULL, layer[1])[[1]], name)
  }
}

reduction_modality <- function(container, name) {
  embedding <- container_reduction(container, name)
  spots <- which(!is.na(embedding[, 1]), useNames = FALSE)
  components <- colnames(embedding) %||% paste0(name, "_", seq_len(ncol(embedding)))
  part <- stored_part(t(unname(take_rows(embedding, spots))), components, spots)
  stored_modality(list(part), "reduction", name)
}

has_modality <- function(name, container) {
  name %in% container_assay_names(container) || !is.null(unusual_modality(name, container, NULL))
}
