tissue <- plain_tissue()
counts <- as.matrix(tissue$counts)
fit <- \(x, ...) quick_fit(x, coords = unname(tissue$coords), ...)

test_that("errors name the feature and the spot, whatever characters they hold", {
  rownames(counts)[[7]] <- "{stop()} %s%n"
  colnames(counts)[[100]] <- "100% {"
  for (value in c(NA, Inf, -1)) {
    counts[7, 100] <- value
    error <- expect_cantons_error(fit(counts), "values")
    expect_match(conditionMessage(error), '"{stop()} %s%n"', fixed = TRUE)
    expect_match(conditionMessage(error), '"100% {"', fixed = TRUE)
  }
  expect_cantons_error(fit(list(`{a}%s` = 0 * tissue$counts)), "values", "{a}%s", fixed = TRUE)
  expect_cantons_error(fit(tissue$counts, features = "{b}"), "unknown_name", "{b}", fixed = TRUE)
  expect_identical(colnames(fit(tissue$counts, name = "{c}%d")$embedding)[[1]], "{c}%d_1")
})

test_that("logarithms are told from counts that are not whole", {
  for (logged in list(log_normalized(counts), log2(1 + counts), log1p(counts / 1.7))) {
    expect_cantons_error(fit(logged), "normalized", 'normalize = "none"')
  }
  volumes <- withr::with_seed(1, stats::runif(240, 20, 40))
  for (scaled in list(sweep(counts, 2, volumes, "/"), proportions(counts, 2))) {
    expect_s3_class(fit(scaled, normalize = "log"), "cantons_fit")
  }
})

test_that("values that single precision can't hold are refused", {
  expect_cantons_error(fit(counts * 1e20, normalize = "none"), "values", "units")
  expect_cantons_error(fit(counts * 1e-20, normalize = "none"), "values", "units")
  expect_cantons_error(fit(replace(counts, 1, -1e30), normalize = "none"), "values", "units")
  embed <- \(x) fit(x, normalize = "none")$embedding
  expect_close(embed(-counts), -embed(counts))
})
