# A fit whose embedding is known: spots at `time` on a trunk that forks into two arms at time 2.
forked_fit <- function(n = 600) {
  withr::local_seed(1)
  time <- runif(n, 0, 4)
  arm <- ifelse(time > 2, sample(c(-1, 1), n, replace = TRUE), 0)
  fit <- fitted_tissue(n)$fit
  fit$embedding <- cbind(time, arm * (time - 2), 0) + rnorm(3 * n, sd = 0.1)
  stage <- findInterval(time, c(0, 1.2, 2.5, 3.2))
  fit$domain <- factor(paste0(c("left", "trunk", "right")[arm * (stage > 2) + 2], stage))
  list(fit = fit, time = time)
}

test_that("a fork gives two lineages that agree on their trunk", {
  known <- forked_fit()
  trajectory <- domain_trajectory(known$fit, "trunk1")
  paths <- vapply(trajectory$lineages, paste, "", collapse = " ", USE.NAMES = FALSE)
  expect_setequal(paths, c("trunk1 trunk2 left3 left4", "trunk1 trunk2 right3 right4"))
  length_along <- known$time + (sqrt(2) - 1) * pmax(known$time - 2, 0)
  expect_gt(cor(trajectory$pseudotime, length_along), 0.99)
  expect_equal(unname(coef(lm(trajectory$pseudotime ~ length_along))[[2]]), 1, tolerance = 0.1)

  trunk <- known$time < 2.5
  expect_lt(mean(abs(trajectory$lineage_pseudotime[trunk, ] %*% c(1, -1))), 0.05)
  expect_equal(rowSums(!is.na(trajectory$lineage_pseudotime)), 1 + trunk, ignore_attr = TRUE)
  expect_equal(rowSums(trajectory$weights), rep(1, 600), ignore_attr = TRUE)
  expect_output(print(trajectory), "2 lineages through 600 spots")
})

test_that("one lineage follows princurve's principal curve round a bend", {
  need_package("princurve")
  fit <- fitted_tissue()$fit
  withr::local_seed(1)
  angle <- runif(300, 0, pi)
  fit$embedding <- cbind(cos(angle), sin(angle)) + rnorm(600, sd = 0.05)
  fit$domain <- factor(ceiling(4 * angle / pi))
  pseudotime <- domain_trajectory(fit, 1)$pseudotime
  reference <- princurve::principal_curve(fit$embedding)$lambda
  expect_gt(abs(cor(pseudotime, reference)), 0.999)
  expect_equal(max(pseudotime), max(reference), tolerance = 0.05)
  expect_gt(cor(pseudotime, angle), 0.99)
})

test_that("the tissue orders layers that the embedding joins in a ring", {
  tissue <- fitted_tissue(n_domains = 4, n_sections = 2)
  fit <- tissue$fit
  withr::local_seed(1)
  fit$domain <- tissue$domain
  fit$embedding <- cbind(c(0, 0, 1, 0.8), c(0, 1, 1, 0))[fit$domain, ] + rnorm(1200, sd = 0.1)
  fit$embedding[fit$domain == 4, ][1, ] <- 0
  trajectory <- domain_trajectory(fit, 1)
  expect_equal(trajectory$lineages, list(lineage_1 = c("1", "2", "3", "4")))
  ranges <- tapply(trajectory$pseudotime, fit$domain, range)
  expect_gt(ranges[["4"]][[1]], ranges[["1"]][[2]])
  second_domains <- vapply(domain_trajectory(fit, 1, spatial = FALSE)$lineages, `[`, "", 2)
  expect_contains(second_domains, "4")
})

test_that("ends are leaves, and left-out domains have no pseudotime", {
  fit <- forked_fit()$fit
  ends <- vapply(domain_trajectory(fit, "trunk1", end = "left3")$lineages, tail, "", 1)
  expect_contains(ends, "left3")
  trunk <- domain_trajectory(fit, "trunk2", domains = c("trunk1", "trunk2"))
  expect_equal(trunk$lineages, list(lineage_1 = c("trunk2", "trunk1")))
  expect_equal(unname(is.na(trunk$pseudotime)), !startsWith(as.character(fit$domain), "trunk"))
})

test_that("degenerate embeddings and tiny domains give finite pseudotimes", {
  fit <- fitted_tissue()$fit
  group <- replace(as.character(fit$domain), 1:5, c("a", "a", "a", "b", "b"))
  expect_message(trajectory <- domain_trajectory(fit, 1, group = group), '"b"')
  expect_equal(which(!is.finite(trajectory$pseudotime)), 4:5, ignore_attr = TRUE)
  expect_true(all(is.finite(domain_trajectory(fit, 2, n_components = 1)$pseudotime)))
  fit$embedding <- diag(3)[fit$domain, ]
  expect_true(all(is.finite(domain_trajectory(fit, 1)$pseudotime)))
})

test_that("containers agree, and R's random stream is untouched", {
  tissue <- fitted_tissue()
  withr::local_seed(1)
  seed <- .Random.seed
  expected <- domain_trajectory(tissue$fit, 1)
  expect_identical(.Random.seed, seed)
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    expect_equal(domain_trajectory(fit_quickly(object), 1)$pseudotime, expected$pseudotime)
  }
})

test_that("wrong calls name the cause", {
  fit <- forked_fit()$fit
  expect_error(domain_trajectory(fit), "start", class = "cantons_error_argument")
  expect_error(domain_trajectory(fit, "trunc1"), "trunk1", class = "cantons_error_unknown_name")
  expect_error(domain_trajectory(fit, "trunk1", end = "trunk1"), "both")
  expect_error(domain_trajectory(fit, "trunk1", domains = "trunk1"), "two domains")
  expect_error(domain_trajectory(fit, "trunk1", n_components = 4), "n_components")
})

test_that("pseudotime follows the cortical layers of real sections", {
  layers <- list(
    dlpfc_151673 = c("WM", paste0("Layer", 6:1)), mpfc_bz5 = c("L1", "L2/3", "L5", "L6")
  )
  for (name in names(layers)) {
    section <- read_section(name)
    depth <- match(section$domain, layers[[name]])
    n_layers <- length(layers[[name]])
    for (method in c(run_graphpca, find_domains)) {
      fit <- method(section$counts, n_layers, coords = section$coords, verbose = FALSE)
      pseudotime <- domain_trajectory(fit, domain_of(fit, depth, 1))$pseudotime
      expect_gte(cor(pseudotime, depth, method = "spearman", use = "complete.obs"), 0.8)
    }
  }
})
