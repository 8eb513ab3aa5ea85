test_that("pixels show what shapes do, also under the user's scales, axes and facets", {
  fit <- fitted_tissue()$fit
  additions <- list(
    ggplot2::scale_colour_grey(), ggplot2::scale_y_reverse(), ggplot2::facet_wrap("domain")
  )
  for (addition in c(list(NULL), additions)) {
    pixels <- lapply(c(FALSE, TRUE), function(raster) {
      render_plot(suppressMessages(plot_domains(fit, raster = raster) + addition), 400)
    })
    inside <- pixels[[1]] %in% ggplot2::layer_data(plot_domains(fit))$colour |
      pixels[[1]] %in% grDevices::grey.colors(3, 0.2, 0.8)
    expect_gt(sum(inside), 2000)
    expect_gt(mean(pixels[[1]][inside] == pixels[[2]][inside]), 0.9)
  }
})

test_that("a grid that is finer than the pixels is even, with or without gaps", {
  coords <- as.matrix(expand.grid(x = 1:170, y = 1:170))
  counts <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(2, nrow(coords)))
  for (size in c(1, 0.6)) {
    plot <- plot_domains(counts, group = rep(1, nrow(coords)), coords = coords, point_size = size)
    middle <- render_plot(plot + ggplot2::theme(legend.position = "none"))[50:250, 50:250]
    expect_length(unique(c(middle)), 1)
    expect_false(middle[[1]] == "#FFFFFF")
  }
})

test_that("spots of one look differ too little to see, and the extremes are kept", {
  spots <- withr::with_seed(1, data.frame(sample = gl(2, 5000), value = c(NA, stats::rnorm(9999))))
  looks <- spot_looks(spots, ggplot2::aes(colour = .data$value))
  models <- spots[looks$model[looks$look], ]
  expect_lt(length(looks$model), 1010)
  expect_equal(models$sample, spots$sample)
  expect_equal(is.na(models$value), is.na(spots$value))
  expect_lt(max(abs(models$value - spots$value), na.rm = TRUE), 0.02)
  expect_equal(range(models$value, na.rm = TRUE), range(spots$value, na.rm = TRUE))
})

test_that("the user's limits crop the pixels, and lose no domain", {
  fit <- fitted_tissue()$fit
  middle <- stats::quantile(fit$coords[, 1], c(0.4, 0.6), names = FALSE)
  plot <- plot_domains(fit, raster = TRUE, colours = c("red", "blue", "green")) +
    ggplot2::guides(colour = "none")
  pixels <- render_plot(suppressMessages(plot + ggplot2::xlim(middle)))
  expect_in(c("#FF0000", "#0000FF", "#00FF00"), pixels)
})
