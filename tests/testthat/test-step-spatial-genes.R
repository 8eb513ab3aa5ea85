# Weak patterns, whose p-values the plain formula can still represent.
faint <- small_tissue(effect = 0.5, depth = 100, n_sections = 2)
sections <- split_sections(faint)

expect_p_values <- function(table, statistics, freedom) {
  p <- pmin(stats::pchisq(statistics, freedom, lower.tail = FALSE), 0.999)
  expected <- dense_cauchy(p)[table$gene]
  testthat::expect_lt(max(abs(log(table$p_value / expected))), 1e-2)
}

test_that("p-values equal SPARK-X's, in two and three dimensions", {
  tissue <- sections[[1]]
  for (coords in list(tissue$coords, cbind(tissue$coords, z = shuffled(240)))) {
    table <- spatial_genes(tissue$counts, coords)
    expect_p_values(table, dense_sparkx_statistics(tissue$counts, coords), ncol(coords))
  }
  expect_named(table, c("gene", "statistic", "p_value", "p_adjusted"))
  expect_false(is.unsorted(table$p_value))
  expect_equal(table$statistic, -log10(table$p_value))
  expect_equal(table$p_adjusted, stats::p.adjust(table$p_value, "BH"))
})

test_that("the statistics of several sections add", {
  each <- lapply(sections, \(section) dense_sparkx_statistics(section$counts, section$coords))
  table <- spatial_genes(faint$counts, faint$coords, faint$sample)
  expect_p_values(table, each[[1]] + each[[2]], 4)
  expect_equal(spatial_genes(as_spe(faint)), table)
})

test_that("p-values are uniform on shuffled positions", {
  tissue <- simulate_tissue(1000, 1500, effect = 0, depth = 3000)
  p <- spatial_genes(tissue$counts, unname(tissue$coords[shuffled(1000), ]))$p_value
  expect_lt(max(abs(stats::ecdf(p)(1:19 / 20) - 1:19 / 20)), 0.1)
  expect_lt(abs(mean(p < 0.05) - 0.05), 0.02)
  expect_lt(mean(p < 0.01), 0.02)
})

test_that("markers come first, and keep their order where p-values round to zero", {
  tissue <- simulate_tissue(4000, 40, 2, effect = 4, mixing = 0, depth = 2000)
  table <- spatial_genes(tissue$counts, tissue$coords)
  expect_in(table$gene[1:3], unlist(tissue$markers))
  expect_identical(table$p_value[[1]], 0)
  expect_true(all(is.finite(table$statistic)) && all(diff(table$statistic[1:3]) < 0))
})

test_that("constant genes and tiny tissue have p-values of one, or near it", {
  tissue <- sections[[1]]
  counts <- rbind(as.matrix(tissue$counts), zero = 0, constant = 3)
  table <- spatial_genes(counts, tissue$coords)
  expect_identical(table$p_value[table$gene %in% c("zero", "constant")], c(1, 1))
  for (n in 1:3) {
    tiny <- spatial_genes(counts[, 1:n, drop = FALSE], tissue$coords[1:n, , drop = FALSE])
    expect_gt(min(tiny$p_value), 0.05)
  }
})
