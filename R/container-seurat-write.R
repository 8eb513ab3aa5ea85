# Writes to a Seurat object's slots. Its setters validate the whole object each time, which takes
# seconds for a million cells, and Misc<- strips the class of a list.

#' @export
container_taken_names.Seurat <- function(x) {
  slots <- c("assays", "reductions", "graphs", "neighbors", "images", "meta.data")
  unlist(lapply(slots, \(slot) names(attr(x, slot))))
}

#' @export
container_set_results.Seurat <- function(x, record, columns) {
  for (name in names(columns)) {
    x@meta.data[[name]] <- columns[[name]]
  }
  x@misc[["cantons"]] <- record
  x
}

# A reduction holds the fitted cells only, since FindNeighbors() and RunUMAP() fail on NA. It
# belongs to one assay, so it takes the first modality's loadings.
#' @export
container_set_reduction.Seurat <- function(x, reduction) {
  embedding <- reduction$embedding
  if (is.null(embedding)) {
    x@reductions[[reduction$name]] <- NULL
    return(x)
  }
  key <- reduction_key(x, reduction$name)
  components <- paste0(key, seq_len(ncol(embedding)))
  cells <- rownames(x@meta.data)
  if (anyNA(embedding)) {
    fitted <- !is.na(embedding[, 1])
    embedding <- embedding[fitted, , drop = FALSE]
    cells <- cells[fitted]
  }
  x@reductions[[reduction$name]] <- SeuratObject::CreateDimReducObject(
    structure(embedding, dimnames = list(cells, components)),
    `colnames<-`(reduction$loadings, components),
    stdev = column_deviations(embedding), key = key,
    assay = reduction_assay(x, reduction$assay, cells)
  )
  x
}

# FindNeighbors() names its graph after the reduction's assay, and FindClusters() looks for that of
# the default assay. So a default that was made from the fitted assay stands in for it.
reduction_assay <- function(x, fitted_assays, cells) {
  default <- x@active.assay
  fitted <- c(intersect(fitted_assays, names(x@assays)), default)[[1]]
  stands_in <- fitted == default || (
    (default %in% fitted_assays || source_assay_name(x) == fitted) &&
      all(cells %in% assay_cell_names(x@assays[[default]]))
  )
  if (stands_in) default else fitted
}

# Seurat makes the names of reductions syntactic in some places and not in others.
#' @export
container_valid_name.Seurat <- function(x, name) make.names(name)

# Keys are a letter, then letters or digits, then "_", and no two parts of an object share one.
reduction_key <- function(x, name) {
  others <- c(x@assays, x@images, x@reductions[names(x@reductions) != name])
  taken <- c("md_", vapply(others, \(part) part@key[1], character(1)))
  key <- sub("^([0-9]|$)", "X\\1", gsub("[^A-Za-z0-9]", "", name, perl = TRUE))
  while (paste0(key, "_") %in% taken) {
    key <- paste0(key, "x")
  }
  paste0(key, "_")
}
