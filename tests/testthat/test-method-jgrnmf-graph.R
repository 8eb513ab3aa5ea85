points <- withr::with_seed(1, matrix(stats::rnorm(150 * 8), ncol = 8) + 3 * (1:150 %% 3))

test_that("both weightings equal brute force", {
  for (weighting in c("shared", "mutual")) {
    for (sigma in c(0.1, -0.5, 0.9)) {
      graph <- adaptive_graph(points, 12, sigma, weighting)
      expect_true(methods::validObject(graph))
      expect_close(graph, dense_adaptive_graph(points, 12, sigma, weighting), 1e-4)
    }
  }
})

test_that("without sigma, every neighbour is kept", {
  nearest <- dense_nearest(dense_distances(points), 12)
  expect_close(adaptive_graph(points, 12, NULL), dense_shared(nearest, 12))
  # Equal probabilities, and not the distances, which would favour far neighbours.
  expect_close(adaptive_graph(points, 12, NULL, "mutual"), nearest * t(nearest) / 12)
})

test_that("counts are compared in the components of their scaled proportions", {
  tissue <- small_tissue()
  shares <- dense_normalize(tissue$counts, "proportion")
  blend <- apply(shares, 1, max)^0.75 * sqrt(rowMeans(shares^2))^0.25
  components <- stats::prcomp(t(shares / blend), rank. = 50)$x
  graph <- adaptive_graph(tissue$counts, sigma = 0.3)
  expect_close(graph, dense_adaptive_graph(components, 20, 0.3), 0.05)
  expect_identical(rownames(graph), colnames(tissue$counts))
  expect_identical(adaptive_graph(as_spe(tissue), sigma = 0.3), graph)
})

test_that("a fit's spots without an embedding have no edges", {
  fit <- fitted_tissue()$fit
  fit$embedding[1:3, ] <- NA
  graph <- adaptive_graph(fit, sigma = 0.2)
  expect_identical(sum(graph[1:3, ]), 0)
  expect_close(graph[-(1:3), -(1:3)], dense_adaptive_graph(fit$embedding[-(1:3), ], 20, 0.2), 1e-3)
})

test_that("few or identical spots give a finite graph", {
  for (rows in list(1, 1:2, 1:3, rep(1, 30))) {
    for (weighting in c("shared", "mutual")) {
      graph <- adaptive_graph(points[rows, , drop = FALSE], weighting = weighting)
      expect_true(nrow(graph) == length(rows) && all(is.finite(graph@x)))
    }
  }
})

test_that("many identical spots do not make the graph quadratic", {
  crowd <- rbind(points, matrix(0, 3000, ncol(points)))
  expect_lt(length(adaptive_graph(crowd, sigma = 0.5)@x), 50 * nrow(crowd))
})

test_that("bad arguments are named", {
  expect_cantons_error(adaptive_graph(replace(points, 5, NA)), "argument", "finite")
  expect_cantons_error(adaptive_graph("points"), "argument", "`x`")
  expect_cantons_error(adaptive_graph(points, k_max = 1), "argument", "k_max")
  expect_cantons_error(adaptive_graph(points, sigma = 2), "argument", "sigma")
})

test_that("a matrix is read the same way, dense or sparse", {
  counts <- small_tissue()$counts
  graph <- adaptive_graph(counts, sigma = 0.2)
  expect_identical(dim(graph), c(240L, 240L))
  expect_equal(adaptive_graph(as.matrix(counts), sigma = 0.2), graph, tolerance = 1e-4)
  expect_equal(adaptive_graph(as_sparse(points), sigma = 0.2), adaptive_graph(points, sigma = 0.2))
})
