joint_ari <- function(tissue, keep = TRUE, method = find_domains) {
  fit <- method(
    tissue$counts[, keep], nlevels(tissue$domain),
    coords = tissue$coords[keep, ], sample = tissue$sample[keep]
  )
  ari(fit$domain, tissue$domain[keep])
}

test_that("a known shift is undone, though one cloud lacks a cluster", {
  cluster <- c(rep(1:4, each = 150), rep(1:2, each = 150))
  batch <- factor(rep(1:2, c(600, 300)))
  centres <- withr::with_seed(1, matrix(stats::rnorm(4 * 8, sd = 4), 4))
  points <- centres[cluster, ] + withr::with_seed(2, stats::rnorm(900 * 8))
  aligned <- align_batches(centre_batches(points, batch), batch, new_run())
  expect_close(centre_columns(aligned), centre_columns(points), 0.05)
})

test_that("sections share their domains despite batch effects", {
  tissue <- simulate_tissue(300, 80, 3, n_sections = 6, batch_effect = 0.7)
  for (method in c(find_domains, run_graphpca, run_smodel)) {
    expect_gt(joint_ari(tissue, method = method), 0.9)
  }
})

test_that("a domain that one section lacks stays in the other", {
  tissue <- simulate_tissue(800, n_domains = 3, n_sections = 2)
  section <- as.integer(tissue$sample)
  layer <- as.integer(tissue$domain)
  for (method in c(find_domains, run_graphpca, run_smodel)) {
    expect_gt(joint_ari(tissue, section == 1 | layer != 1, method), 0.95)
    expect_gt(joint_ari(tissue, section == 1 | layer == 2, method), 0.95)
    expect_gt(joint_ari(tissue, ifelse(section == 1, layer != 1, layer != 3), method), 0.95)
  }
})
