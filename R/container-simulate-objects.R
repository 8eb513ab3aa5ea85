# What a simulated object holds beside its RNA counts and positions.

# What a simulated object holds beside its RNA counts and positions.
simulated_metadata <- function(tissue) {
  columns <- tissue[intersect(c("domain", "sample", "cell_type"), names(tissue))]
  data.frame(row.names = colnames(tissue$counts), columns)
}

simulated_modalities <- function(tissue) {
  Filter(Negate(is.null), list(ADT = tissue$adt, ATAC = tissue$atac))
}

simulated_sample <- function(tissue) tissue$sample %||% rep("section1", ncol(tissue$counts))
