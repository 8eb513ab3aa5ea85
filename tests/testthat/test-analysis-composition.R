composed <- function(tissue, types = tissue$cell_type, ...) {
  domain_composition(tissue$counts, types, group = tissue$domain, ...)
}

test_that("counts, shares and enrichment are those of table()", {
  tissue <- small_tissue(resolution = "cell", n_sections = 2)
  tissue$cell_type[1:9] <- NA
  tissue$domain[5:20] <- NA
  counts <- table(tissue$cell_type, tissue$domain)
  composition <- composed(tissue)
  expect_named(composition, c("domain", "cell_type", "n", "share", "log2_enrichment"))
  expect_equal(composition$n, c(counts))
  expect_equal(composition$share, c(proportions(counts, 2)))
  overall <- proportions(rowSums(counts))
  expect_equal(composition$log2_enrichment, c(log2(proportions(counts, 2) / overall)))

  by_section <- composed(tissue, by_section = TRUE, sample = tissue$sample)
  second <- tissue$sample == "section2"
  alone <- composed(take_spots(tissue, second), tissue$cell_type[second])
  expect_equal(subset(by_section, sample == "section2")[-1], alone, ignore_attr = "row.names")
})

test_that("proportions count in part, in any form and order", {
  tissue <- small_tissue()
  shares <- proportions(withr::with_seed(1, matrix(runif(720), 240)), 1)
  dimnames(shares) <- list(colnames(tissue$counts), c("T", "B", "NK"))
  composition <- composed(tissue, shares)
  expect_equal(composition$n, c(t(rowsum(shares, tissue$domain))))
  expect_equal(levels(composition$cell_type), colnames(shares))
  expect_equal(composed(tissue, as.data.frame(shares[shuffled(240), ])), composition)
  expect_equal(composed(tissue, as_sparse(shares)), composition)
  expect_equal(composed(tissue, shares[-1, ]), composed(tissue, replace(shares, 1, NA)))
  object <- SeuratObject::AddMetaData(as_seurat(tissue), as.data.frame(shares))
  expect_equal(domain_composition(object, colnames(shares), group = "domain"), composition)

  expect_error(composed(tissue, t(shares)), "spots x types", class = "cantons_error_argument")
  expect_error(composed(tissue, -shares), class = "cantons_error_values")
  expect_error(composed(tissue, shares[, 1]), class = "cantons_error_argument")
  expect_error(composed(tissue, c(1, 2, 1)), class = "cantons_error_mismatch")
})
