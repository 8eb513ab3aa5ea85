tissue <- scattered_tissue()
shares <- dense_normalize(tissue$counts, "proportion")
start <- withr::with_seed(1, {
  list(w = matrix(stats::runif(60 * 4), 60), h = matrix(stats::runif(4 * 240), 4))
})

jgrnmf <- function(..., x = tissue$counts, rank = 4) {
  fit <- \() suppressMessages(run_jgrnmf(x, coords = tissue$coords, rank = rank, ...))
  suppressWarnings(fit(), classes = "cantons_warning_unconverged")
}

test_that("the published algorithm is updates (19) and (20)", {
  # With fewer than 50 features, the components keep every distance.
  x <- shares[1:40, ] / apply(shares[1:40, ], 1, max)
  start$w <- start$w[1:40, ]
  graph <- 2 * dense_mutual_knn(tissue$coords, 6) + 0.3 * dense_adaptive_graph(t(x), 20, 0.2)
  for (steps in c(1, 2, 30)) {
    fit <- jgrnmf(
      x = x, normalize = "none", algorithm = "published", start = start, max_iter = steps, tol = 0,
      alpha_spatial = 2, alpha_expression = 0.3, sigma = 0.2
    )
    expected <- dense_nmf_updates(x, start$w, start$h, graph, steps)
    expect_close(fit$loadings, expected$w, 1e-4)
    expect_close(t(fit$embedding), expected$h, 1e-4)
    objective <- dense_nmf_objective(x, expected$w, expected$h, graph)
    expect_close(fit$convergence$objective[[steps]], objective, 1e-4)
  }
})

test_that("it scales each gene as asked, and stops when H settles", {
  divisors <- list(max = apply(shares, 1, max), rms = sqrt(rowMeans(shares^2)))
  divisors$blend <- divisors$max^0.75 * divisors$rms^0.25
  graph <- 1.5 * dense_mutual_knn(tissue$coords, 6)
  for (scaling in names(divisors)) {
    fit <- jgrnmf(
      algorithm = "published", start = start, alpha_spatial = 1.5, alpha_expression = 0,
      scaling = scaling
    )
    expected <- dense_nmf_updates(shares / divisors[[scaling]], start$w, start$h, graph, 500, 0.05)
    expect_identical(fit$convergence$iterations, expected$iterations)
    expect_close(t(fit$embedding), expected$h, 1e-4)
  }
})

test_that("the objective never rises", {
  for (algorithm in c("constrained", "published")) {
    for (alpha in c(0, 1, 50)) {
      fit <- jgrnmf(algorithm = algorithm, alpha_spatial = alpha, max_iter = 60, tol = 0)
      expect_never_rises(fit$convergence$objective)
      expect_gte(min(fit$embedding, fit$loadings), 0)
    }
  }
})

test_that("the constrained algorithm ends at a minimum, with loadings of unit length", {
  x <- shares / sqrt(rowMeans(shares^2))
  graph <- dense_mutual_knn(tissue$coords, 6)
  fit <- jgrnmf(alpha_spatial = 1, alpha_expression = 0, scaling = "rms", tol = 1e-7)
  w <- fit$loadings
  h <- t(fit$embedding)
  expect_close(colSums(w^2), rep(1, 4))
  expect_close(min(fit$convergence$objective), dense_nmf_objective(x, w, h, graph), 1e-4)
  gradient <- crossprod(w, w %*% h - x) + h %*% dense_laplacian(graph)
  expect_lt(norm(pmin(gradient, h), "F") / norm(crossprod(w, x), "F"), 1e-3)
})

test_that("genes are filtered by detection, and selected by variance", {
  seen <- Matrix::rowMeans(tissue$counts > 0)
  expect_identical(rownames(jgrnmf(min_detected = 0.9)$loadings), names(which(seen > 0.9)))
  variances <- apply(shares, 1, stats::var)
  expect_setequal(rownames(jgrnmf(features = 10)$loadings), names(sort(-variances))[1:10])
})

test_that("the settings that were chosen are recorded", {
  fit <- jgrnmf(3, alpha_spatial = "auto")
  expect_gt(fit$params$alpha_spatial, 0)
  expect_in(fit$params$sigma, seq(0.1, 0.9, 0.1))
  expect_gt(ari(fit$domain, tissue$domain), 0.8)
  expect_warning(
    run_jgrnmf(tissue$counts, coords = tissue$coords, max_iter = 2), "2 iterations",
    class = "cantons_warning_unconverged"
  )
})

test_that("what NMF can't take is refused", {
  expect_cantons_error(jgrnmf(x = shares - 0.01, normalize = "none"), "negative", "gene")
  expect_cantons_error(jgrnmf(normalize = "pearson"), "argument", "both signs")
  expect_cantons_error(jgrnmf(start = start), "argument", "published")
  expect_cantons_error(jgrnmf(start = start[1], algorithm = "published"), "argument", "4 x 240")
  expect_cantons_error(jgrnmf(alpha_spatial = -1), "argument", "alpha_spatial")
  expect_cantons_error(jgrnmf(x = list(a = shares, b = shares[1:5, ])), "modalities", "run_smodel")
})
