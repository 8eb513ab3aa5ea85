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
