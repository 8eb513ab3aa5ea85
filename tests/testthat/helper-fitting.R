fitting_functions <- c("run_jgrnmf", "run_graphpca", "run_smodel", "find_domains")

# Tissue whose domains every method finds.
plain_tissue <- function(...) small_tissue(effect = 3, mixing = 0.1, ...)

# Tissue in which no two distances tie, and no two cells nearly coincide.
scattered_tissue <- function(...) {
  tissue <- plain_tissue(...)
  jitter <- withr::with_seed(1, stats::runif(length(tissue$coords), -30, 30))
  replace(tissue, "coords", list(tissue$coords + jitter))
}

# One list for each section of such a tissue.
split_sections <- function(tissue) {
  lapply(split(seq_along(tissue$sample), tissue$sample), take_spots, tissue = tissue)
}

as_dense <- function(x) unname(as.matrix(x))

relative_error <- function(actual, expected) {
  norm(as_dense(actual) - as_dense(expected), "F") / norm(as_dense(expected), "F")
}

# The core works in single precision.
expect_close <- function(actual, expected, error = 1e-5) {
  testthat::expect_lt(relative_error(actual, expected), error)
}

ari <- function(labels, truth) score_domains(labels, truth)$ari

expect_cantons_error <- function(call, kind, text = NULL, ...) {
  testthat::expect_error(call, text, class = paste0("cantons_error_", kind), ...)
}

expect_never_rises <- function(objective) {
  testthat::expect_gt(length(objective), 1)
  testthat::expect_lte(max(diff(objective) / objective[-1]), 1e-5)
}

# Sends futures to two worker processes until the test ends.
local_workers <- function(frame = parent.frame()) {
  need_package("future")
  skip_if_not_installed_cantons()
  workers <- parallelly::makeClusterPSOCK(2, rscript_libs = .libPaths())
  old <- future::plan(future::cluster, workers = workers)
  withr::defer(envir = frame, {
    future::plan(old)
    for (i in seq_along(workers)) try(parallel::stopCluster(workers[i]), silent = TRUE)
  })
}

skip_if_not_installed_cantons <- function() {
  installed <- dir.exists(file.path(getNamespaceInfo("cantons", "path"), "Meta"))
  testthat::skip_if_not(installed, "Other processes need the package installed")
}

# The path of files and cohorts that are too large to hold.
local_nothing_held <- function(frame = parent.frame()) {
  local_mocked_bindings(held_bytes = \() 0, .env = frame)
}

# Large tissue's path, at a size that is quick.
local_small_sample <- function(frame = parent.frame()) {
  small <- list(whole_spots = 2000, sample_spots = 1500, patch_spots = 100L, patch_step = 1L)
  local_mocked_bindings(tuning = utils::modifyList(tuning, small), .env = frame)
}
