test_that("the seed decides the tissue, and R's stream is left alone", {
  withr::local_seed(5, .rng_kind = "L'Ecuyer-CMRG")
  before <- .Random.seed
  tissue <- small_tissue()
  expect_identical(.Random.seed, before)
  expect_identical(withr::with_seed(9, small_tissue(), .rng_kind = "Mersenne-Twister"), tissue)
  expect_false(identical(small_tissue(seed = 2)$counts, tissue$counts))
  expect_identical(small_tissue(modalities = "adt")$counts, tissue$counts)
})

test_that("every layout has the domains asked for", {
  for (resolution in c("spot", "cell")) {
    for (layout in c("layers", "blobs", "follicles", "rare")) {
      for (n_domains in c(2, 16)) {
        tissue <- simulate_tissue(1000, 20, n_domains, layout, resolution)
        expect_identical(levels(tissue$domain), as.character(seq_len(n_domains)))
        expect_true(methods::validObject(tissue$counts))
      }
    }
  }
  expect_identical(nlevels(small_tissue(layout = "none")$domain), 1L)
  expect_identical(sum(simulate_tissue(1000, 5, 3, "rare")$domain == 3), 20L)
})

test_that("follicles are separate patches of the size asked for", {
  tissue <- simulate_tissue(1500, 5, 3, "follicles", follicle_size = 30)
  tree <- stats::hclust(stats::dist(tissue$coords[tissue$domain == 3, ]), "single")
  expect_equal(tabulate(stats::cutree(tree, h = 101)), rep(30, 9))
})

test_that("spots have six nearest neighbours", {
  distance <- as.matrix(stats::dist(small_tissue()$coords))
  expect_equal(stats::median(colSums(abs(distance - 100) < 1e-6)), 6)
})

test_that("counts have the stated mean and variance, shallow or deep", {
  for (depth in c(20, 2000)) {
    tissue <- simulate_tissue(3000, 100, depth = depth, noise = 0.5, expected = TRUE)
    counts <- as.matrix(tissue$counts)
    expect_equal(mean(colSums(counts)), depth, tolerance = 0.03)
    expect_equal(rowMeans(counts), rowMeans(tissue$expected), tolerance = 0.06)
    expect_equal(sum((counts - tissue$expected)^2) / sum(counts), 2, tolerance = 0.05)
  }
  thinned <- small_tissue(dropout = 0.5, expected = TRUE)
  expect_equal(sum(thinned$counts) / sum(thinned$expected), 0.5, tolerance = 0.05)
})

test_that("markers are highest in their own domain", {
  tissue <- simulate_tissue()
  means <- rowsum(t(as.matrix(tissue$counts)), tissue$domain)
  for (domain in levels(tissue$domain)) {
    expect_true(all(max.col(t(means[, tissue$markers[[domain]]])) == domain))
  }
})

test_that("a batch effect scales the genes of each section", {
  spread <- function(batch_effect) {
    tissue <- simulate_tissue(n_sections = 2, batch_effect = batch_effect)
    totals <- rowsum(t(as.matrix(tissue$counts)), tissue$sample)
    stats::sd(log2(totals[1, ] / totals[2, ]))
  }
  expect_lt(spread(0), 0.2)
  expect_equal(spread(1), sqrt(2), tolerance = 0.2)
})

test_that("objects hold the same tissue, and Seurat can plot it", {
  need_package("Seurat", "SpatialExperiment")
  simulate <- \(as) small_tissue(n_sections = 2, modalities = c("adt", "atac"), as = as)
  tissue <- simulate("list")
  for (as in c("Seurat", "SpatialExperiment")) {
    object <- simulate(as)
    expect_true(methods::validObject(object))
    expect_identical(unname(object$domain), tissue$domain)
    expect_tissue(tissue_of(object), tissue)
    expect_identical(tissue_of(object)$sample, tissue$sample)
    expect_tissue(tissue_of(object, assay = "ATAC"), replace(tissue, "counts", tissue["atac"]))
  }
  plot <- Seurat::SpatialDimPlot(small_tissue(as = "Seurat"), group.by = "domain")
  expect_identical(nrow(ggplot2::layer_data(plot[[1]])), 240L)
})

test_that("wrong settings are refused", {
  expect_error(simulate_tissue(3, n_domains = 4), "n_domains", class = "cantons_error")
  expect_error(simulate_tissue(layout = "stripes"), "layout", class = "cantons_error")
  expect_error(simulate_tissue(modalities = "atc"), "atac", class = "cantons_error")
})
