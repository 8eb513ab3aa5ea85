test_that("the dot plot and heat map show each gene in every domain", {
  tissue <- simulate_tissue(200, 40, 3, depth = 30)
  markers <- domain_markers(tissue$counts, group = tissue$domain)
  dots <- plot_markers(markers, features = "gene5")$data
  values <- log_normalized(tissue$counts)["gene5", ]
  expect_equal(dots$share, c(tapply(values > 0, tissue$domain, mean)), ignore_attr = TRUE)
  expect_equal(dots$expression, c(scale(log1p(tapply(expm1(values), tissue$domain, mean)))))

  tiles <- plot_markers(tissue$counts, "heatmap", n = 1, group = tissue$domain)
  expect_equal(apply(matrix(tiles$data$expression, 3), 1, which.max), 1:3)
  expect_draws(tiles)
  expect_draws(plot(markers))
})

test_that("the volcano plot names the top markers, and leaves the random stream alone", {
  markers <- data.frame(
    domain = "a", gene = c("p", "q", "r", "s"), log2_fc = c(1, 2, -3, 1),
    p_adjusted = c(0.01, 0, 0, 0.5)
  )
  plot <- plot_markers(markers, "volcano", n = 1)
  expect_equal(plot$data$change, c("Higher", "Higher", "Lower", "Not significant"))
  expect_equal(ggplot2::layer_data(plot, 2)$label, "q")
  withr::local_seed(5)
  seed <- .Random.seed
  expect_draws(plot)
  expect_identical(.Random.seed, seed)
  expect_error(plot_markers(markers), "domain_markers")
  expect_error(plot_markers(markers[0, ], "volcano"), class = "cantons_error_no_markers")
  expect_error(plot_markers(markers, "violin"), "type")
})

test_that("dots scale to the data, so that sparse genes are no specks", {
  tissue <- simulate_tissue(400, 60, 3, depth = 3)
  plot <- plot_markers(tissue$counts, group = tissue$domain, min_pct = 0)
  expect_lt(max(plot$data$share), 0.6)
  expect_equal(max(ggplot2::layer_data(plot)$size), 6)
})
