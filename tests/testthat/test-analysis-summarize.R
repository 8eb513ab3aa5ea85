test_that("shares and pseudobulk counts equal plain tables and sums", {
  tissue <- simulate_tissue(100, 20, 3, n_sections = 2)
  group <- replace(tissue$domain, tissue$domain == 3 & as.integer(tissue$sample) == 2, NA)
  bulk <- summarize_domains(tissue$counts, by = tissue$sample, group = group)

  expect_equal(bulk$shares$n_spots, c(table(group, tissue$sample)))
  expect_equal(bulk$shares$share, c(proportions(table(group, tissue$sample), 2)))
  labelled <- !is.na(group)
  cell <- paste0(tissue$sample, "_", group)
  sums <- rowsum(t(as.matrix(tissue$counts))[labelled, ], cell[labelled])
  expect_equal(bulk$counts, t(sums))
  expect_equal(rownames(bulk$samples), colnames(bulk$counts))
  expect_equal(nrow(bulk$samples), 5)
})

test_that("objects use their own sections, and carry covariates", {
  tissue <- simulate_tissue(100, 20, 3, n_sections = 2)
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object$condition <- c("control", "treated")[tissue$sample]
    object$depth <- Matrix::colSums(tissue$counts)
    object <- fit_quickly(object)
    bulk <- summarize_domains(object, covariates = "condition")
    expect_equal(bulk$shares$n_spots, c(table(object$graphpca_domain, tissue$sample)))
    expect_equal(bulk$shares$condition, rep(c("control", "treated"), each = 3))
    expect_equal(sum(bulk$counts), sum(tissue$counts))
    expect_error(summarize_domains(object, covariates = "depth"), "varies within")
    expect_error(summarize_domains(object, by = "conditon"), "condition")
  }
})

test_that("a fit has shares alone, and counts beside its data", {
  tissue <- fitted_tissue(n_sections = 2)
  alone <- summarize_domains(tissue$fit)
  beside <- summarize_domains(tissue$fit, data = tissue$counts)
  expect_null(alone$counts)
  expect_equal(alone$shares, beside$shares)
  expect_equal(rowSums(beside$counts), Matrix::rowSums(tissue$counts))
})

test_that("normalised values are not summed as counts", {
  tissue <- simulate_tissue(100, 200, 3)
  expect_error(
    summarize_domains(log_normalized(tissue$counts), group = tissue$domain),
    "raw counts",
    class = "cantons_error_values"
  )
})
