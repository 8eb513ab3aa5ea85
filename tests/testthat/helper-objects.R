# Real objects from a list with `counts`, `coords`, `domain` and perhaps `sample`, `adt`, `atac`.
as_seurat <- function(tissue) {
  need_package("Seurat")
  simulated_seurat(tissue)
}

as_spe <- function(tissue) {
  need_package("SpatialExperiment")
  simulated_spe(tissue)
}
