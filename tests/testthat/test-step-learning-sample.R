# Large tissue's path, at a size that is quick.
local_small_sample <- function(frame = parent.frame()) {
  small <- list(whole_spots = 2000, sample_spots = 1500, patch_spots = 100L)
  local_mocked_bindings(tuning = utils::modifyList(tuning, small), .env = frame)
}

test_that("a sample of patches holds every kind of patch, however rare", {
  local_small_sample()
  for (rare in c(250, 7350, 19950)) {
    values <- withr::with_seed(1, matrix(stats::rnorm(4e4), ncol = 2))
    values[rare + -49:50, 1] <- 3
    spots <- varied_patches(values, 1500)
    expect_length(spots, 1500)
    expect_in(rare, spots)
  }
})

test_that("what is learned on a sample labels all spots, in every section and container", {
  local_small_sample()
  tissue <- simulate_tissue(2500, 60, 4, "rare", "cell", n_sections = 2, batch_effect = 0.7)
  fit <- suppressMessages(find_domains(tissue$counts, 4, tissue$coords, tissue$sample))
  expect_gt(ari(fit$domain, tissue$domain), 0.9)
  expect_gt(mean(fit$domain[tissue$domain == "4"] == "4"), 0.8)
  expect_gt(ari(cluster_domains(fit, 4)$domain, fit$domain), 0.95)
  expect_gt(
    mean(predict(fit, tissue$counts, tissue$coords, tissue$sample)$domain == fit$domain), 0.99
  )

  need_package("future", "DelayedArray")
  delayed <- DelayedArray::DelayedArray(tissue$counts)
  expect_identical(
    suppressMessages(find_domains(delayed, 4, tissue$coords, tissue$sample))$domain, fit$domain
  )
  objects <- lapply(split_sections(tissue[names(tissue) != "cell_type"]), as_spe)
  expect_identical(suppressMessages(find_domains(cohort(objects, identity), 4))$domain, fit$domain)
})
