test_that("a tile has the area of its grid's cell, at any angle and with holes", {
  withr::local_seed(1)
  for (step in c(square = 1i, oblong = 1.4i, hexagonal = exp(1i * pi / 3))) {
    for (turn in 7 * exp(1i * c(0, stats::runif(3, 0, pi)))) {
      spots <- sample(c(outer(1:30, step * 1:30, "+")), 850) * turn + 1e5
      tile <- spot_spacing(Re(spots), Im(spots))$tile
      expect_equal(abs(sum(Im(Conj(tile) * tile[c(2:6, 1)]))) / 2, 49 * Im(step))
    }
  }
})

test_that("scattered cells, a line and a single position have no tiles", {
  withr::local_seed(1)
  expect_null(spot_spacing(stats::runif(500), stats::runif(500))$tile)
  expect_null(spot_spacing(round(300 * stats::runif(900)), round(300 * stats::runif(900)))$tile)
  expect_equal(spot_spacing(as.double(1:50), numeric(50)), list(width = 2, tile = NULL))
  expect_equal(spot_spacing(c(3, 3), c(1, 1)), list(width = 1))
})
