# fixtures/fit-format-1.rds is list(fit, counts, coords, predicted), from simulated tissue. Every
# later version must open it, so it is never made again.
saved <- readRDS(test_path("fixtures", "fit-format-1.rds"))

test_that("a fit saved in format 1 opens whole", {
  fit <- saved$fit
  expect_identical(fit$format_version, 1L)
  expect_identical(predict(fit, saved$counts, coords = saved$coords)$domain, saved$predicted)
  expect_gt(ari(cluster_domains(fit, 3)$domain, fit$domain), 0.95)
  expect_output(print(summary(fit)), "3 domains")
  expect_draws(plot_domains(fit))
})

test_that("a saved fit predicts the same in a new R process", {
  skip_if_not_installed_cantons()
  file <- withr::local_tempfile()
  code <- "
    library(cantons)
    paths <- commandArgs(TRUE)
    saved <- readRDS(paths[[1]])
    saveRDS(predict(saved$fit, saved$counts, coords = saved$coords)$domain, paths[[2]])"
  script <- withr::local_tempfile(lines = code)
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  arguments <- c(script, test_path("fixtures", "fit-format-1.rds"), file)
  system2(file.path(R.home("bin"), "Rscript"), shQuote(arguments))
  expect_identical(readRDS(file), saved$predicted)
})

# fixtures/results-format-1.rds holds a fit of two sections by each method, and two objects.
stored <- readRDS(test_path("fixtures", "results-format-1.rds"))

expect_works_downstream <- function(x, ...) {
  domain <- read_result(x)$domain
  testthat::expect_output(print(summary(get_fit(x))), "3 domains")
  testthat::expect_gt(ari(read_result(cluster_domains(x, 3))$domain, domain), 0.9)
  testthat::expect_setequal(domain_markers(x, ...)$domain, levels(domain))
  testthat::expect_equal(sum(summarize_domains(x, ...)$shares$n_spots), length(domain))
  testthat::expect_true(all(is.finite(denoise(x, "gene1", ...))))
  testthat::expect_length(domain_trajectory(x, start = "1")$pseudotime, length(domain))
  testthat::expect_s3_class(plot(get_fit(x)), "ggplot")
  expect_draws(plot_domains(x))
}

test_that("every method's fit in format 1 works with every function", {
  for (method in names(stored$fits)) {
    fit <- stored$fits[[method]]
    kept <- c("domain", "confidence", "embedding", "loadings", "coords", "sample", "view_weights")
    expect_identical(unclass(get_fit(fit))[kept], unclass(fit)[kept])
    expect_works_downstream(fit, data = stored$counts)
    again <- predict(fit, stored$counts, stored$coords, stored$sample)
    expect_gt(mean(again$domain == fit$domain), 0.9, label = method)
  }
})

test_that("objects in format 1 work, also after a subset and a renaming", {
  need_package("Seurat", "SpatialExperiment")
  lapply(stored$objects, expect_works_downstream)
  part <- SeuratObject::RenameCells(quietly(stored$objects$seurat[, 31:90]), add.cell.id = "new")
  positions <- result_positions(part, read_result(part))
  expect_equal(positions$coords, 2 * stored$coords[31:90, ], ignore_attr = TRUE)
  expect_identical(
    nlevels(get_fit(predict(get_fit(stored$objects$spe), stored$objects$spe))$sample), 2L
  )
})

test_that("a fit in format 1 removes a new batch's effect, and leaves a biopsy alone", {
  effect <- withr::with_seed(1, exp(rnorm(nrow(saved$counts), sd = 0.8)))
  shifted <- predict(saved$fit, round(saved$counts * effect), coords = saved$coords)
  expect_identical(shifted$batch_effects$verdict, "removed")
  expect_gt(mean(shifted$domain == saved$predicted), 0.9)

  inside <- saved$fit$domain == "1"
  biopsy <- predict(saved$fit, saved$counts[, inside], coords = saved$coords[inside, ])
  expect_gt(mean(biopsy$domain == "1"), 0.9)
})
