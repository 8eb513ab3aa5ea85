plain_positions <- function(coords, sample = rep("one", nrow(coords))) {
  list(coords = as.matrix(coords), sample = factor(sample))
}

test_that("a zoom keeps the spots within it, and draws them larger", {
  fit <- fitted_tissue(400)$fit
  fit$coords <- as.matrix(expand.grid(x = 1:20, y = 1:20))
  group <- 2 - (fit$coords[, 1] == 3 & fit$coords[, 2] == 8)
  area <- function(...) {
    plot <- plot_domains(fit, group = group, ...) + ggplot2::guides(colour = "none")
    sum(render_plot(plot) == domain_palette[[1]])
  }
  expect_gt(area(zoom = c(1, 5, 6, 10)), 8 * area())
  zoomed <- plot_domains(fit, zoom = list(y = c(10, 6), x = c(1, 4)))$data
  expect_equal(c(range(zoomed$x), range(zoomed$y)), c(1, 4, 6, 10))
  expect_error(plot_domains(fit, zoom = c(50, 60, 1, 2)), "x runs from 1 to 20")
  expect_error(plot_domains(fit, zoom = 2), class = "cantons_error_argument")
})

test_that("sections fill their panels, or share one scale", {
  grid <- expand.grid(1:5, 1:5)
  positions <- plain_positions(rbind(grid, 3 * grid + 100), rep(c("a", "b"), each = 25))
  widths <- \(layout) c(tapply(layout$spots$x, layout$spots$sample, \(x) diff(range(x))))
  expect_equal(widths(tissue_layout(positions)), c(a = 1, b = 1))
  expect_equal(widths(tissue_layout(positions, same_scale = TRUE)), c(a = 1 / 3, b = 1))
})

test_that("a stack has a panel for each plane, a volume for each slab, and a thin slice one", {
  stack <- expand.grid(1:10, 1:10, c(1, 2.5))
  spots <- tissue_layout(plain_positions(stack))$spots
  expect_equal(as.character(spots$sample), paste("z =", stack[[3]]))
  expect_equal(spots$x, stack[[1]])
  two <- tissue_layout(plain_positions(stack[c(1:200, 1:100), ], rep(c("a", "b"), c(200, 100))))
  expect_equal(levels(two$spots$sample), c("a, z = 1", "a, z = 2.5", "b"))

  volume <- withr::with_seed(1, matrix(stats::runif(3000, 0, 100), ncol = 3))
  slabs <- tissue_layout(plain_positions(volume))$spots$sample
  expect_true(nlevels(slabs) > 3 && !is.unsorted(slabs[order(volume[, 3])]))
  volume[, 3] <- volume[, 3] / 50
  expect_equal(nlevels(tissue_layout(plain_positions(volume))$spots$sample), 1)
})
