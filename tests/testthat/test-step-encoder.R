run <- new_run()
tissue <- scattered_tissue()
graph <- spatial_graph(tissue$coords)
weights <- unname(as.matrix(graph))
laplacian <- diag(rowSums(weights)) - weights
scores <- withr::with_seed(1, matrix(stats::rt(240 * 5, 3), 240)) + tissue$coords[, 1] / 500
scores <- unname(scores)

test_that("tempering goes by each column's median and its robust spread", {
  for (values in list(scores, scores[-1, ], rbind(scores, scores) * (1:480 %% 4 == 0))) {
    clipped <- \(x) sqrt(mean(pmin(x^2, stats::quantile(x^2, 0.995, type = 1))))
    spreads <- pmax(apply(values, 2, stats::mad), apply(values, 2, clipped) / 4)
    temper <- learn_temper(values, run)
    expect_equal(temper$centres, apply(values, 2, stats::median), tolerance = 1e-6)
    expect_close(temper$widths, tuning$temper_width * spreads)
  }
})

test_that("Moran's I is its formula, and zero for a constant", {
  centred <- scale(scores, scale = FALSE)
  expected <- colSums(centred * weights %*% centred) / colSums(rowSums(weights) * centred^2)
  expect_close(autocorrelation(cbind(scores, 2), graph, run), c(expected, 0))
})

test_that("the error of a smoother is that of generalised cross-validation", {
  signs <- random_signs(240, 16)
  smoother <- solve(diag(240) + 0.7 * laplacian)
  expected <- mean((scores - smoother %*% scores)^2) / (1 - mean(signs * smoother %*% signs))^2
  error <- call_core(
    "smoothing_error",
    values = cbind(scores, signs), probes = 16, penalty = penalty_term(graph, 0.7), run = run
  )
  expect_close(error, expected, 1e-3)
})

test_that("a picture is the smoothed scores on their principal axes", {
  picture <- make_picture(scores, penalty_term(graph, 0.7), run)
  smoothed <- smooth_over(scores, penalty_term(graph, 0.7), run)
  points <- picture[1:240, , drop = FALSE]
  expect_close(abs(picture$axes), abs(unname(stats::prcomp(smoothed)$rotation)), 1e-3)
  expect_close(points, smoothed %*% picture$axes)
  expect_close(picture$spread, sum(scale(smoothed, scale = FALSE)^2), 1e-4)
  labels <- rep(c(4L, 1L, 2L), 80)
  expect_close(group_means(picture, labels), group_means(points, labels))
})
