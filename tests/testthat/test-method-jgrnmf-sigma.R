# Small groups, which come apart as sigma grows.
points <- withr::with_seed(1, {
  matrix(stats::rnorm(50 * 100), 50)[rep(1:50, 6), ] + stats::rnorm(300 * 100)
})

test_that("sigma is the last value before the communities jump", {
  choice <- select_sigma(points, k_max = 12)
  expected <- withr::with_seed(1, dense_sigma(points, 12))
  expect_gt(max(diff(expected$grid$communities)), 10)
  expect_equal(choice$sigma, expected$sigma)
  # Louvain visits the spots in a random order.
  expect_close(choice$grid$communities, expected$grid$communities, 0.1)
  expect_identical(adaptive_graph(points, 12), adaptive_graph(points, 12, choice$sigma))
})

test_that("with no jump, sigma is the largest that leaves no spot alone", {
  grid <- c(0.02, -0.03, 0.01)
  choice <- select_sigma(points, grid = grid)
  expect_identical(choice$grid$sigma, 1:3 / 100)
  expect_identical(choice$sigma, 0.03)

  # An outlier is nobody's neighbour.
  lonely <- select_sigma(rbind(points, 9), weighting = "mutual", grid = grid)
  expect_identical(lonely$grid$isolated, c(1L, 1L, 1L))
  expect_identical(lonely$sigma, 0.01)
})

test_that("the choice prints and plots", {
  choice <- select_sigma(points, grid = c(0.1, 0.9))
  expect_output(print(choice), "sigma = 0.1.*communities")
  expect_draws(plot(choice))
  expect_cantons_error(select_sigma(points, grid = c(0.1, NA)), "argument", "grid")
})

test_that("the search by halves finds the first jump of any count that hardly falls", {
  withr::local_seed(1)
  for (trial in 1:200) {
    counts <- cumsum(sample(0:7, 9, TRUE, 8:1))
    counts <- counts + sample(0:sigma_wobble, 9, TRUE)
    jumps <- which(diff(counts) > sigma_jump)
    expect_equal(first_jump(\(i) counts[[i]], 1, 9), if (length(jumps) > 0) jumps[[1]])
  }
})
