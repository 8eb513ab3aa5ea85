# A SpatialExperiment from the list that simulate_tissue() makes.
simulated_spe <- function(tissue) {
  rlang::check_installed("SpatialExperiment", call = user_call())
  as_experiment <- \(counts) SummarizedExperiment::SummarizedExperiment(list(counts = counts))
  metadata <- simulated_metadata(tissue)
  metadata$sample_id <- as.character(simulated_sample(tissue))
  SpatialExperiment::SpatialExperiment(
    assays = tissue[intersect(c("counts", "expected"), names(tissue))],
    altExps = lapply(simulated_modalities(tissue), as_experiment),
    colData = metadata, spatialCoords = tissue$coords
  )
}
