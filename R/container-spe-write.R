# Writes to a SpatialExperiment or a SingleCellExperiment.

#' @export
container_taken_names.SingleCellExperiment <- function(x) container_reduction_names(x)

#' @export
container_set_results.SingleCellExperiment <- function(x, record, columns) {
  # SpatialExperiment's colData<- tabulates the sample ids again, though they do not change.
  for (name in names(columns)) {
    x@colData[[name]] <- columns[[name]]
  }
  entries <- S4Vectors::metadata(x)
  entries[which(names(entries) == "cantons")] <- NULL
  S4Vectors::metadata(x) <- c(entries, list(cantons = record))
  x
}

# The loadings go where scater's runPCA() puts them.
#' @export
container_set_reduction.SingleCellExperiment <- function(x, reduction) {
  embedding <- reduction$embedding
  if (!is.null(embedding)) {
    # Unlike `attr<-` and `rownames<-`, this does not copy it.
    names <- list(colnames(x), colnames(embedding))
    embedding <- structure(embedding, dimnames = names, rotation = reduction$loadings)
  }
  SingleCellExperiment::reducedDim(x, reduction$name, withDimnames = FALSE) <- embedding
  x
}

#' @export
container_valid_name.SingleCellExperiment <- function(x, name) name
