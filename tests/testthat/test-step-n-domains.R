test_that("the number of distinct domains is found", {
  for (k in c(2, 7, 16)) {
    tissue <- simulate_tissue(1600, n_domains = k, layout = "blobs", seed = k)
    fit <- find_domains(tissue$counts, coords = tissue$coords)
    expect_identical(nlevels(fit$domain), as.integer(k))
    expect_equal(fit$evidence$n_domains[which.max(fit$evidence$score)], k)
    expect_identical(sum(fit$evidence$chosen), 1L)
  }
})

test_that("tissue without spatial structure is one domain, however many genes could mislead", {
  for (resolution in c("spot", "cell")) {
    tissue <- simulate_tissue(300, 2500, layout = "none", resolution = resolution, depth = 2000)
    expect_message(
      fit <- find_domains(tissue$counts, coords = tissue$coords),
      class = "cantons_message_no_structure"
    )
    expect_identical(levels(fit$domain), "1")
  }
})

test_that("the test for structure looks only at the features that were named", {
  tissue <- plain_tissue()
  noise <- `dimnames<-`(tissue$counts[, shuffled(240)], list(paste0("n", 1:60), NULL))
  # Equal depths keep the other genes' pattern out of the shares.
  counts <- round(1e3 * proportions(as.matrix(tissue$counts), 2))
  expect_message(
    find_domains(rbind(counts, noise), coords = tissue$coords, features = rownames(noise)),
    class = "cantons_message_no_structure"
  )
})
