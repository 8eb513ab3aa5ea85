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

test_that("a gradient of depth alone is one domain", {
  tissue <- simulate_tissue(2500, 100, layout = "none", resolution = "cell", depth = 300)
  share <- rep(5^-(tissue$coords[, "x"] / max(tissue$coords)), diff(tissue$counts@p))
  tissue$counts@x <- withr::with_seed(1, as.double(stats::rbinom(share, tissue$counts@x, share)))
  expect_identical(
    levels(suppressMessages(find_domains(tissue$counts, coords = tissue$coords))$domain), "1"
  )
})

test_that("coarse and fine lie on either side, with or without a refit", {
  tissue <- simulate_tissue(1000, n_domains = 6, layout = "blobs")
  fit <- find_domains(tissue$counts, coords = tissue$coords)
  levels <- summary(fit)$levels
  expect_false(is.unsorted(levels, strictly = TRUE))
  for (level in c("coarse", "fine")) {
    again <- cluster_domains(fit, level)
    expect_identical(nlevels(again$domain), levels[[level]])
    expect_identical(
      find_domains(tissue$counts, level, coords = tissue$coords)$domain, again$domain
    )
  }
})

test_that("the ladder grows past its first top for many regions", {
  tissue <- simulate_tissue(6000, 400, 30, layout = "blobs", effect = 3)
  fit <- find_domains(tissue$counts, coords = tissue$coords)
  expect_gt(ari(fit$domain, tissue$domain), 0.85)
})

test_that("on graded tissue the number follows where the pattern runs out", {
  levels <- ladder_levels(24)
  chosen <- function(explained, stability = rep(0.6, length(levels))) {
    levels[[which.max(nearness_to_best(levels, number_merits(levels, explained, stability)))]]
  }
  for (k in c(5, 8, 14)) {
    expect_in(chosen(pmin(levels / k, 1)), round(0.8 * k):round(1.3 * k))
    # Noise in the embedding changes nothing.
    expect_identical(chosen(0.2 * pmin(levels / k, 1)), chosen(pmin(levels / k, 1)))
  }
  expect_in(chosen(1 - 1 / levels^2), 4:5)
})

test_that("the share that clusters explain is that of a linear model", {
  points <- withr::with_seed(1, matrix(stats::rnorm(600), 200)) + 1:200 / 50
  labels <- rep(c(1L, 2L, 4L), c(50, 90, 60))
  residuals <- stats::lm(points ~ factor(labels))$residuals
  expected <- 1 - sum(residuals^2) / sum(scale(points, scale = FALSE)^2)
  expect_equal(explained_shares(points, list(labels), new_run()), expected)
})
