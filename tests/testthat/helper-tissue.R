whole_matrix <- function(modality) modality_matrix(modality, seq_along(modality$features))

# `read` has the counts and positions of a list like simulate_tissue()'s.
expect_tissue <- function(read, tissue) {
  testthat::expect_equal(read$coords, tissue$coords, ignore_attr = "dimnames")
  testthat::expect_equal(
    as.matrix(whole_matrix(read$modalities[[1]])), as.matrix(tissue$counts),
    ignore_attr = "dimnames"
  )
}

quick_fit <- function(x, n_domains = 3, ...) {
  run_graphpca(x, n_domains = n_domains, rank = 5, lambda = 0.5, verbose = FALSE, ...)
}

tissue_of <- function(x, ...) read_tissue(x, new_reading(...))

modalities_of <- function(x, assay = NULL, layer = NULL) {
  read_modalities(x, new_reading(assay = assay, layer = layer))
}
