test_that("any order of unique names is matched, and the rest may be left out", {
  for (seed in 1:20) {
    names <- withr::with_seed(seed, paste0("c", sample(100, 40)))
    wanted <- withr::with_seed(seed, sample(names, 25))
    expect_identical(names[match_spots(spot_set(wanted), spot_set(names))], wanted)
    expect_cantons_error(match_spots(spot_set(names), spot_set(wanted)), "mismatch", "lacks")
    places <- match_spots(spot_set(names), spot_set(wanted), needed = FALSE)
    expect_identical(wanted[places], ifelse(names %in% wanted, names, NA))
  }
})

test_that("spots are matched in order only where names say nothing", {
  spots <- spot_set(c("A-1", "C-1", "G-1", "T-1"))
  silent <- list(NULL, c("A.1", "C.1", "G.1", "T.1"), c("9", "2", "7", "4"), c("x", "y", "x", "y"))
  for (names in silent) {
    expect_identical(match_spots(spots, spot_set(names, 4)), 1:4)
  }
  expect_cantons_error(match_spots(spots, spot_set(letters[1:4])), "mismatch", "remove the names")
  expect_cantons_error(match_spots(spots, spot_set(paste(1:4), keys = TRUE)), "mismatch")
  expect_cantons_error(match_spots(spots, spot_set(NULL, 3)), "mismatch", "has 3")
})

test_that("names that repeat match only in the same order", {
  twice <- spot_set(c("a", "b", "a"))
  expect_identical(match_spots(twice, twice), 1:3)
  expect_cantons_error(match_spots(twice, spot_set(c("b", "a", "a"))), "mismatch", "repeat")
})
