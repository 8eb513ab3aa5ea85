test_that("genes are log-normalised, in every container and without a fit", {
  tissue <- fitted_tissue()
  genes <- c("gene9", "gene2")
  expected <- c(t(log_normalized(tissue$counts)[genes, ]))
  plot <- plot_features(tissue$fit, genes, data = tissue$counts[, 300:1])
  expect_equal(plot$data$value, expected)
  expect_equal(levels(plot$data$feature), genes)
  expect_equal(c(apply(matrix(plot$data$shade, 300), 2, range)), c(0, 1, 0, 1))
  expect_equal(plot_features(as_seurat(tissue), genes)$data$value, expected)
  expect_equal(plot_features(as_spe(tissue), genes)$data$value, expected)
  expect_draws(plot)
})

test_that("raw values are drawn beside denoised ones, in each section", {
  tissue <- fitted_tissue(n_sections = 2)
  plot <- plot_features(tissue$fit, "gene1", denoise = "pseudo", data = tissue$counts)
  expect_equal(levels(plot$data$feature), c("gene1, raw", "gene1, denoised"))
  denoised <- denoise(tissue$fit, "gene1", "pseudo", data = tissue$counts)
  expect_equal(plot$data$value[plot$data$feature == "gene1, denoised"], c(denoised))
  expect_equal(nlevels(ggplot2::layer_data(plot)$PANEL), 4)
  expect_draws(plot)
})

test_that("components, pseudotime, columns and vectors can be drawn", {
  object <- fit_quickly(as_seurat(simulate_tissue(200, 30, 3)))
  components <- plot_features(object, components = c(3, 1))
  expect_equal(components$data$value, c(get_fit(object)$embedding[, c(3, 1)]))
  expect_equal(sign(components$data$shade), sign(components$data$value))
  trajectory <- domain_trajectory(object, 1)
  object$time <- trajectory$pseudotime
  for (features in list(trajectory, "time", rev(trajectory$pseudotime))) {
    expect_equal(plot_features(object, features)$data$value, unname(trajectory$pseudotime))
  }
})

test_that("clipping keeps a gene that is seen in one spot", {
  fit <- fitted_tissue()$fit
  expect_equal(range(plot_features(fit, c(7, numeric(299)))$data$shade), c(0, 7))
  expect_equal(max(plot_features(fit, c(1e6, 1:299))$data$shade), 297, tolerance = 0.01)
  expect_draws(plot_features(fit, numeric(300), relative = TRUE))
})

test_that("wrong calls name the cause", {
  tissue <- fitted_tissue()
  expect_error(plot_features(tissue$fit, "Gene12", data = tissue$counts), "gene12")
  expect_error(plot_features(tissue$fit, "gene1"), class = "cantons_error_no_data")
  expect_error(plot_features(tissue$fit), "components")
  expect_error(plot_features(tissue$fit, components = 6), "components")
  expect_error(plot_features(tissue$fit, 1:3), class = "cantons_error_mismatch")
  expect_error(plot_features(tissue$fit, components = 1, denoise = "pseudo"), "denoise")
})
