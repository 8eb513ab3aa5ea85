tissue <- scattered_tissue()
residuals <- \(counts) scale(t(dense_normalize(counts, "pearson")))

# `x` is the spots x features matrix that the fit should have seen.
expect_closed_form <- function(fit, x, graph) {
  expected <- dense_graphpca(x, graph, ncol(fit$embedding))
  captured <- \(w) sum(w * expected$gram %*% w)
  signs <- sign(colSums(fit$loadings * expected$w))
  testthat::expect_true(fit$convergence$converged)
  testthat::expect_gt(captured(fit$loadings) / captured(expected$w), 0.999)
  expect_close(crossprod(fit$loadings), diag(length(signs)), 1e-4)
  expect_close(sweep(fit$embedding, 2, signs, "*"), expected$z, 1e-3)
}

test_that("the fit is the closed form, with few features", {
  x <- residuals(tissue$counts)
  for (lambda in c(0.5, 20)) {
    fit <- run_graphpca(tissue$counts, rank = 10, lambda = lambda, coords = tissue$coords)
    graph <- lambda * dense_knn(tissue$coords, 6)
    expect_closed_form(fit, x, graph)
    z <- fit$embedding
    objective <- sum((x - tcrossprod(z, fit$loadings))^2) + sum(z * dense_laplacian(graph) %*% z)
    expect_close(min(fit$convergence$objective), objective, 1e-4)
  }
})

test_that("the fit is the closed form, with many features, sparse or not", {
  for (depth in c(300, 5000)) {
    wide <- simulate_tissue(500, 700, depth = depth, resolution = "cell")
    fit <- run_graphpca(wide$counts, rank = 15, lambda = 0.5, coords = wide$coords)
    expect_gt(nrow(fit$loadings), 400)
    x <- residuals(wide$counts)[, rownames(fit$loadings)]
    expect_closed_form(fit, x, 0.5 * dense_knn(wide$coords, 6))
  }
})

test_that("lambda = 0 is PCA", {
  x <- residuals(tissue$counts)
  fit <- run_graphpca(t(x), rank = 8, lambda = 0, coords = tissue$coords, normalize = "none")
  expect_close(abs(fit$embedding), abs(stats::prcomp(x, rank. = 8)$x), 1e-3)
})

test_that("several sections share loadings, and no edge", {
  pair <- scattered_tissue(n_sections = 2)
  graphs <- lapply(split_sections(pair), \(section) 0.5 * dense_knn(section$coords, 6))
  fit <- quick_fit(pair$counts, NULL, coords = pair$coords, sample = pair$sample, batch = FALSE)
  expect_closed_form(fit, residuals(pair$counts), as_dense(Matrix::bdiag(graphs)))
})

test_that("each batch is scaled by itself", {
  pair <- plain_tissue(n_sections = 2, batch_effect = 1)
  fit <- \(...) quick_fit(pair$counts, coords = pair$coords, sample = pair$sample, ...)$domain
  expect_gt(ari(fit(), pair$domain), 0.9)
  expect_gt(ari(fit(batch = FALSE), pair$sample), ari(fit(), pair$sample) + 0.3)
})

test_that("a user's graph is used as given", {
  graph <- exp(-dense_distances(tissue$coords) / 100)
  fit <- run_graphpca(tissue$counts, rank = 6, lambda = 2, graph = graph)
  expect_closed_form(fit, residuals(tissue$counts), 2 * graph)
  expect_true(all(is.na(fit$coords)))
})

test_that("the expression graph adds a term", {
  x <- residuals(tissue$counts)
  similar <- dense_knn(stats::prcomp(x, rank. = 6)$x, 8)
  fit <- run_graphpca(
    tissue$counts,
    rank = 6, lambda = 0.5, lambda_expression = 0.7, k_expression = 8, k_spatial = 4,
    coords = tissue$coords
  )
  expect_closed_form(fit, x, 0.5 * dense_knn(tissue$coords, 4) + 0.7 * similar)
})

test_that("components have the same signs for every seed", {
  wide <- simulate_tissue(300, 500, depth = 3000)
  embed <- \(seed) quick_fit(wide$counts, NULL, coords = wide$coords, seed = seed)$embedding
  expect_close(embed(1), embed(2), 1e-2)
})

test_that("a rank above what the data holds is lowered, with a message", {
  expect_message(
    fit <- run_graphpca(tissue$counts, rank = 100, coords = tissue$coords), "from 100 to 60",
    class = "cantons_message_rank"
  )
  expect_identical(fit$params$rank, 60L)
  expect_null(fit$domain)
  expect_silent(run_graphpca(tissue$counts[1:10, ], coords = tissue$coords, normalize = "pearson"))
})

test_that("lambda may be read from the data, and may not be negative", {
  fit <- \(lambda) run_graphpca(tissue$counts, 3, lambda = lambda, coords = tissue$coords)
  chosen <- fit("auto")
  expect_identical(fit(chosen$params$lambda)$embedding, chosen$embedding)
  error <- expect_cantons_error(fit(-1), "argument", "lambda")
  expect_identical(error$call[[1]], quote(run_graphpca))
})
