tissue <- plain_tissue()

# With all components and no smoothing, a fit holds the matrix that the solver saw.
as_fitted <- function(counts, ...) {
  fit <- run_graphpca(counts, rank = nrow(counts), lambda = 0, coords = tissue$coords, ...)
  tcrossprod(fit$loadings, fit$embedding)
}

test_that("each recipe equals its formula, from sparse and from dense counts", {
  sparse <- plain_tissue(depth = 40)$counts
  sparse <- sparse[Matrix::rowSums(sparse > 0) >= 5, ]
  for (counts in list(sparse, as.matrix(tissue$counts))) {
    for (recipe in c("pearson", "log", "proportion", "clr")) {
      expected <- t(scale(t(dense_normalize(counts, recipe))))
      expect_close(as_fitted(counts, normalize = recipe), expected, 1e-4)
    }
    lsi <- dense_normalize(counts, "lsi")
    expect_close(as_fitted(counts, normalize = "lsi"), lsi - rowMeans(lsi), 1e-4)
    expect_close(as_fitted(counts, normalize = "none"), counts)
  }
})

test_that("Pearson residuals are clipped at the root of the number of spots", {
  counts <- tissue$counts
  counts[1, 1] <- 5000
  residuals <- dense_normalize(counts, "pearson")
  expect_identical(max(residuals), sqrt(240))
  expect_close(as_fitted(counts), t(scale(t(residuals))), 1e-4)
})

test_that("features are named or counted, and stay in the order of the input", {
  used <- \(...) rownames(run_graphpca(tissue$counts, coords = tissue$coords, ...)$loadings)
  expect_identical(used(features = c("gene9", "gene2")), c("gene2", "gene9"))
  best <- spatial_genes(tissue$counts, tissue$coords)$gene[1:10]
  expect_identical(used(features = 10), intersect(rownames(tissue$counts), best))
  expect_cantons_error(used(features = "gen2"), "unknown_name", "gene2")
  expect_cantons_error(used(features = 0), "argument", "features")
  expect_cantons_error(used(normalize = "sct"), "argument", "normalize")
})

test_that("a modality's name gives its recipe, unless the user does", {
  tissue <- plain_tissue(modalities = c("adt", "atac"))
  x <- list(RNA = tissue$counts, ADT = tissue$adt, ATAC = tissue$atac, lipid = tissue$counts[1:9, ])
  recipes <- \(...) find_domains(x, NULL, coords = tissue$coords, ...)$params$normalize
  expect_identical(recipes(), c(RNA = "log", ADT = "clr", ATAC = "lsi", lipid = "log"))
  expect_identical(unname(recipes(normalize = c(ADT = "none"))), c("log", "none", "lsi", "log"))
  expect_cantons_error(recipes(normalize = c(ATD = "log")), "unknown_name", "ADT")
})
