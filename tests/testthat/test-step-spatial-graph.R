points <- withr::with_seed(1, matrix(stats::runif(240), ncol = 3))
flat <- points[, 1:2]

test_that("graphs equal brute force, in two and three dimensions", {
  for (coords in list(flat, points)) {
    distances <- dense_distances(coords)
    expect_equal(as_dense(spatial_graph(coords, k = 5)), dense_knn(coords, 5))
    expect_equal(as_dense(spatial_graph(coords, "mutual_knn", 5)), dense_mutual_knn(coords, 5))
    expect_equal(as_dense(spatial_graph(coords, radius = 0.25)), (distances <= 0.25) + 0)
    expect_close(spatial_graph(coords, "snn", 9), dense_shared(dense_nearest(distances, 9), 10))
  }
})

test_that("every graph is a valid, symmetric dgCMatrix that names its spots", {
  tissue <- small_tissue(n_sections = 2)
  across <- outer(tissue$sample, tissue$sample, "!=")
  for (method in c("knn", "mutual_knn", "radius", "delaunay", "snn")) {
    graph <- spatial_graph(tissue$coords, method, radius = 110, sample = tissue$sample)
    expect_s4_class(graph, "dgCMatrix")
    expect_true(methods::validObject(graph) && Matrix::isSymmetric(graph))
    expect_identical(rownames(graph), rownames(tissue$coords))
    expect_identical(sum(Matrix::diag(graph), as_dense(graph)[across]), 0)
    expect_gt(min(Matrix::rowSums(graph)), 0)
  }
})

test_that("the Delaunay graph is the triangulation without its longest edges", {
  coords <- flat[1:35, ]
  graph <- as_dense(spatial_graph(coords, "delaunay"))
  full <- dense_delaunay(coords)
  lengths <- dense_distances(coords)
  expect_true(all(graph <= full))
  expect_gt(sum(graph) / sum(full), 0.85)
  expect_gt(mean(lengths[full > graph]), 1.5 * mean(lengths[graph > 0]))

  apart <- spatial_graph(rbind(coords, coords + 5), "delaunay")
  expect_identical(sum(apart[1:35, 36:70]), 0)
  expect_cantons_error(spatial_graph(points, "delaunay"), "coords", "two dimensions")
})

test_that("a section that no spot is in does not stop the Delaunay graph", {
  sample <- factor(rep("b", 80), c("a", "b"))
  expect_identical(
    spatial_graph(cbind(flat, 1), "delaunay", sample = sample), spatial_graph(flat, "delaunay")
  )
})

test_that("graphs of one, two or coincident spots are valid", {
  for (method in c("knn", "mutual_knn", "delaunay", "snn")) {
    expect_identical(sum(spatial_graph(flat[1, , drop = FALSE], method)), 0)
    expect_gt(spatial_graph(flat[1:2, ], method)[1, 2], 0)
    expect_gt(min(Matrix::rowSums(spatial_graph(flat[c(1, 1, 1, 2, 2), ], method))), 0)
  }
})

test_that("bad arguments are named", {
  expect_cantons_error(spatial_graph(flat, "radius"), "argument", "radius")
  expect_cantons_error(spatial_graph(flat, radius = 1e-6), "radius", "typical spacing")
  expect_cantons_error(spatial_graph(flat, k = 0), "argument", "`k`")
  expect_cantons_error(spatial_graph(flat, "voronoi"), "argument", "delaunay")
})

test_that("a user's graph must be square, symmetric, finite and non-negative", {
  tissue <- small_tissue()
  graph <- spatial_graph(tissue$coords)
  fit <- \(graph) quick_fit(tissue$counts, graph = graph)
  with_weight <- \(weight) replace(as_dense(graph), cbind(1, 200), weight)
  expect_cantons_error(fit(graph[, -1]), "graph", "square")
  expect_cantons_error(fit(graph[-1, -1]), "graph", "240 spots")
  expect_cantons_error(fit(with_weight(1)), "graph", "symmetric")
  expect_cantons_error(fit(with_weight(-1)), "graph", "negative")
  expect_cantons_error(fit(with_weight(NA)), "graph", "NA")
  expect_cantons_error(fit(graph * 1e40), "graph", "units")
  expect_cantons_error(fit("knn"), "argument", "graph")
  broken <- graph
  broken@i[1] <- 9999L
  expect_error(fit(broken), class = "cantons_error")
})

test_that("a user's graph is matched by name, whatever its class", {
  tissue <- small_tissue()
  graph <- spatial_graph(tissue$coords, "mutual_knn")
  embed <- \(graph) quick_fit(tissue$counts, NULL, graph = graph)$embedding
  order <- shuffled(240)
  forms <- list(
    graph[order, order], as_dense(graph), graph > 0, Matrix::forceSymmetric(graph),
    graph + Matrix::Diagonal(240)
  )
  for (form in forms) {
    expect_identical(embed(form), embed(graph))
  }
})
