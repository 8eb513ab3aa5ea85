# A ring around a disc, in a square.
target_plot <- function(plot = plot_domains, ...) {
  coords <- as.matrix(expand.grid(x = -20:20, y = -20:20)) * 10
  group <- cut(sqrt(rowSums(coords^2)), c(-1, 80, 150, Inf), c("disc", "ring", "rest"))
  counts <- matrix(seq_along(group) %% 5, 2, length(group), TRUE, list(c("a", "b"), NULL))
  plot(counts, group = group, coords = coords, ...)
}

test_that("a name lies within its domain, even in a ring", {
  plot <- target_plot(label = TRUE)
  names <- ggplot2::layer_data(plot, 2)
  expect_equal(findInterval(sqrt(names$x^2 + names$y^2), c(0, 80, 150)), 1:3)
  expect_equal(as.character(names$label), c("disc", "ring", "rest"))
  expect_draws(plot)
})

test_that("outlines follow the borders, over domains and over a gene", {
  plots <- list(
    target_plot(outline = TRUE, highlight = "disc"),
    target_plot(plot_features, features = c("a", "b"), outline = "disc")
  )
  for (plot in plots) {
    line <- ggplot2::layer_data(plot, 2)
    expect_lt(max(abs(sqrt(line$x^2 + line$y^2) - 80)), 10)
    expect_draws(plot)
  }
  expect_error(target_plot(plot_features, features = "a", outline = "rim"), "ring")
})

test_that("a scale bar is as long as it says", {
  bar <- function(...) {
    plot <- target_plot(...)
    list(with(ggplot2::layer_data(plot, 2), xend - x), ggplot2::layer_data(plot, 3)$label)
  }
  expect_equal(bar(scale_bar = TRUE), list(100, "100 units"))
  expect_equal(bar(scale_bar = 50, microns = 0.5), list(100, "50 \u00b5m"))
  expect_equal(bar(scale_bar = TRUE, microns = 25), list(80, "2 mm"))
  expect_error(target_plot(scale_bar = -1), "scale_bar")
  expect_error(target_plot(scale_bar = TRUE, microns = 0), "microns")
})
