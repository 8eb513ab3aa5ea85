test_that("taking rows is subsetting, whichever they are", {
  withr::local_seed(1)
  for (n in 0:4) {
    values <- list(matrix(stats::runif(2 * n), n, 2), factor(letters[seq_len(n)]), NULL)
    draws <- replicate(30, sample(c(seq_len(n), NA_integer_), n, replace = TRUE), simplify = FALSE)
    for (rows in c(list(seq_len(n), as.double(seq_len(n)), rev(seq_len(n))), draws)) {
      expected <- list(values[[1]][rows, , drop = FALSE], values[[2]][rows], NULL)
      expect_identical(lapply(values, take_rows, rows), expected)
    }
  }
})
