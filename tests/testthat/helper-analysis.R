# simulate_tissue()'s list, with a quick `fit` of it.
fitted_tissue <- function(n_spots = 300, n_genes = 40, n_domains = 3, ...) {
  tissue <- simulate_tissue(n_spots, n_genes, n_domains, ...)
  fit <- fit_quickly(tissue$counts, n_domains, coords = tissue$coords, sample = tissue$sample)
  c(tissue, list(fit = fit))
}

fit_quickly <- function(x, n_domains = 3, ...) {
  run_graphpca(x, n_domains, rank = 5, verbose = FALSE, ...)
}

# The fitted domain that holds most spots with a true label.
domain_of <- function(fit, truth, label) names(which.max(table(fit$domain[truth %in% label])))

log_normalized <- function(counts) log1p(proportions(as.matrix(counts), 2) * 1e4)

# Draws a plot, and gives its pixels as a rows x columns matrix of colours.
render_plot <- function(plot, size = 300) {
  need_package("png")
  path <- withr::local_tempfile(fileext = ".png")
  withr::with_png(path, print(plot), width = size, height = size)
  pixels <- png::readPNG(path)
  matrix(grDevices::rgb(pixels[, , 1], pixels[, , 2], pixels[, , 3]), nrow(pixels))
}

expect_draws <- function(plot) {
  testthat::expect_s3_class(plot, "ggplot")
  testthat::expect_silent(render_plot(plot, 600))
}
