fit_sections_of <- function(tissue, keep = TRUE, method = find_domains, ...) {
  suppressMessages(method(
    tissue$counts[, keep], nlevels(tissue$domain),
    coords = tissue$coords[keep, ], sample = tissue$sample[keep], ...
  ))
}

joint_ari <- function(tissue, keep = TRUE, method = find_domains) {
  ari(fit_sections_of(tissue, keep, method)$domain, tissue$domain[keep])
}

test_that("sections share their domains despite batch effects", {
  tissue <- simulate_tissue(300, 80, 3, n_sections = 6, batch_effect = 0.7)
  for (method in c(find_domains, run_graphpca, run_smodel, run_jgrnmf)) {
    expect_gt(joint_ari(tissue, method = method), 0.9)
  }
})

test_that("a domain that one section lacks stays in the other, with a batch effect or none", {
  for (effect in c(0, 1)) {
    tissue <- simulate_tissue(800, n_domains = 3, n_sections = 2, batch_effect = effect)
    section <- as.integer(tissue$sample)
    layer <- as.integer(tissue$domain)
    for (method in c(find_domains, run_graphpca, run_smodel)) {
      expect_gt(joint_ari(tissue, section == 1 | layer != 1, method), 0.95)
      expect_gt(joint_ari(tissue, section == 1 | layer == 2, method), 0.95)
      expect_gt(joint_ari(tissue, ifelse(section == 1, layer != 1, layer != 3), method), 0.95)
    }
  }
})

test_that("without an effect nothing moves, though each section holds other tissue", {
  for (resolution in c("spot", "cell")) {
    tissue <- simulate_tissue(900, 120, 3, resolution = resolution)
    tissue$sample <- tissue$domain
    for (fitter in fitting_functions) {
      fit <- fit_sections_of(tissue, method = get(fitter))
      expect_identical(fit$batch_effects$moved, rep(0, 3))
      expect_identical(
        fit$domain, fit_sections_of(tissue, method = get(fitter), batch = FALSE)$domain
      )
    }
  }
})

test_that("the size of a gene-wise effect is measured", {
  for (effect in c(0.3, 0.6, 1.2)) {
    tissue <- simulate_tissue(600, 200, 3, n_sections = 2, batch_effect = effect, seed = 3)
    effects <- fit_sections_of(tissue)$batch_effects
    # Each of the two sections has an effect of its own, in logarithms to base 2.
    expect_equal(max(effects$effect), sqrt(2) * log(2) * effect, tolerance = 0.25)
    expect_setequal(effects$verdict, c("reference", "removed"))
  }
})

test_that("an effect may differ between domains", {
  tissue <- simulate_tissue(600, 120, 3, n_sections = 2, batch_effect = 1)
  factors <- withr::with_seed(1, matrix(2^stats::rnorm(120 * 3, sd = 0.4), 120))
  second <- which(tissue$sample == "section2")
  tissue$counts[, second] <- round(tissue$counts[, second] * factors[, tissue$domain[second]])
  expect_gt(joint_ari(tissue), 0.95)
})

test_that("unrelated tissues stay apart, and the summary says that the difference was kept", {
  parts <- lapply(1:2, \(seed) simulate_tissue(500, 200, 2, resolution = "cell", seed = seed))
  tissue <- list(
    counts = unname(cbind(parts[[1]]$counts, parts[[2]]$counts)), sample = rep(1:2, each = 500),
    coords = unname(rbind(parts[[1]]$coords, parts[[2]]$coords)),
    domain = factor(c(parts[[1]]$domain, 2 + as.integer(parts[[2]]$domain)))
  )
  fit <- fit_sections_of(tissue)
  expect_gt(ari(fit$domain, tissue$domain), 0.9)
  expect_output(print(summary(fit)), "technical or real")
  expect_identical(summary(fit)$domains$shared, rep("one", 4))
  expect_draws(plot(fit, "sections"))
})

test_that("a biopsy of the fit's own spots keeps its labels, and new tissue gets low confidence", {
  tissue <- simulate_tissue(1600, 120, 4, resolution = "cell")
  seen <- take_spots(tissue, tissue$domain != "4")
  for (fitter in fitting_functions) {
    fit <- suppressMessages(get(fitter)(seen$counts, 3, coords = seen$coords))
    for (domain in levels(fit$domain)) {
      biopsy <- take_spots(seen, fit$domain == domain)
      expect_gt(mean(predict(fit, biopsy$counts, biopsy$coords)$domain == domain), 0.9)
    }
    confidence <- predict(fit, tissue$counts, tissue$coords)$confidence
    expect_lt(mean(confidence[tissue$domain == "4"]), mean(confidence[tissue$domain != "4"]) / 3)
  }
})

test_that("sections that share only their common cell types keep their own domains", {
  withr::local_seed(1)
  held <- list(1:2, 2:4, c(1, 5), 3:5)
  sample <- rep(seq_along(held), each = 1000)
  coords <- matrix(stats::runif(8000), ncol = 2)
  domain <- mapply(\(own, y) own[ceiling(y * length(own))], held[sample], coords[, 2])
  type <- ifelse(stats::runif(4000) < 0.7, domain, 5 + sample(4, 4000, TRUE))
  base <- stats::rlnorm(200)
  profiles <- proportions(replicate(9, base * replace(rep(1, 200), sample(200, 12), 6)), 2)
  effects <- matrix(stats::rlnorm(800), 200)
  counts <- matrix(stats::rpois(8e5, 150 * profiles[, type] * effects[, sample]), 200)
  fit <- suppressMessages(find_domains(counts, 5, coords, sample))
  expect_gt(ari(fit$domain, domain), 0.9)
})

test_that("a new section's labels do not depend on the sections predicted with it", {
  tissue <- simulate_tissue(400, 80, 3, n_sections = 3, batch_effect = 0.7)
  section <- as.integer(tissue$sample)
  fit <- fit_sections_of(tissue, section == 1)
  of <- \(keep) predict(fit, tissue$counts[, keep], tissue$coords[keep, ], tissue$sample[keep])
  expect_close(of(section > 1)$embedding[401:800, ], of(section == 3)$embedding, 0.02)
})
