tissue <- scattered_tissue(depth = 100, expected = TRUE)
fit <- quick_fit(tissue$counts, coords = tissue$coords)
measured <- log_normalized(tissue$counts)
genes <- rownames(fit$loadings)
denoised <- \(...) denoise(fit, ..., data = tissue$counts)

test_that("every method comes closer to the truth than the counts are", {
  truth <- log_normalized(tissue$expected)[genes, ]
  for (method in c("low_rank", "pseudo", "impute")) {
    values <- denoised(method = method)
    expect_identical(dimnames(values), dimnames(truth))
    expect_lt(relative_error(values, truth), 0.8 * relative_error(measured[genes, ], truth))
  }
})

test_that("low_rank is a regression on the embedding, for genes outside the fit too", {
  few <- quick_fit(tissue$counts, coords = tissue$coords, features = 20)
  wanted <- c(setdiff(genes, rownames(few$loadings))[2:1], rownames(few$loadings)[1])
  expected <- stats::fitted(stats::lm(t(measured[wanted, ]) ~ few$embedding))
  expect_close(denoise(few, wanted, data = tissue$counts), pmax(t(expected), 0))
  expect_cantons_error(denoise(few, wanted), "no_data", "`data`")
})

test_that("without the counts, low_rank is on the scale that it has with them", {
  logged <- quick_fit(tissue$counts, coords = tissue$coords, normalize = "log")
  moments <- \(values) c(mean(values), stats::sd(values))
  expect_close(moments(denoise(logged)), moments(denoise(logged, data = tissue$counts)), 0.1)
  given <- quick_fit(measured, coords = tissue$coords, normalize = "none")
  expect_equal(dim(denoise(given)), dim(denoise(given, data = measured)))
})

test_that("pseudo-expression is the mean over the nearest spots in the embedding", {
  nearest <- dense_nearest(dense_distances(fit$embedding), 14) + diag(240)
  expect_close(denoised(genes, "pseudo"), tcrossprod(measured[genes, ], nearest) / 15)
  expect_close(denoised(genes, "pseudo", k = 1), measured[genes, ])
})

test_that("imputation is SMODEL's Eq. 1 to 4, whichever genes are asked for", {
  expected <- dense_impute(measured[genes, ], tissue$coords, 6)
  expect_close(denoised(genes, "impute"), expected, 1e-4)
  expect_close(denoised(genes[c(9, 2)], "impute"), expected[c(9, 2), ], 1e-4)
  expect_close(denoised(genes, "impute", k = 3), dense_impute(measured[genes, ], tissue$coords, 3))
})

test_that("objects give what a fit gives, and follow a subset", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object <- quick_fit(object)
    for (method in c("low_rank", "pseudo", "impute")) {
      expect_equal(denoise(object, genes[1:2], method), denoised(genes[1:2], method))
    }
    part <- quietly(object[, 1:100])
    expect_identical(dimnames(denoise(part, genes[1], "impute")), list(genes[1], colnames(part)))
  }
})

test_that("spots are matched by name, and genes may repeat", {
  for (method in c("low_rank", "pseudo", "impute")) {
    values <- denoise(fit, genes[c(3, 3)], method, data = tissue$counts[60:1, shuffled(240)])
    expect_equal(values, denoised(genes[3], method)[c(1, 1), ], tolerance = 1e-5)
  }
})

test_that("a spot without counts does not pull its neighbours down", {
  counts <- tissue$counts
  counts[, 1:40] <- 0
  gaps <- suppressMessages(quick_fit(counts, coords = tissue$coords))
  top <- names(which.max(rowMeans(measured)))
  for (method in c("low_rank", "pseudo")) {
    expect_gt(min(denoise(gaps, top, method, data = counts)), 0.8 * min(measured[top, ]))
  }
})

test_that("values that are not counts keep their scale", {
  scaled <- t(scale(t(measured[genes, ])))
  given <- quick_fit(scaled, coords = tissue$coords, normalize = "none")
  expect_close(denoise(given, method = "pseudo", data = scaled, k = 1), scaled)
  expect_lt(min(denoise(given, data = scaled)), 0)
  expect_cantons_error(denoise(given, method = "impute", data = scaled), "negative")
})

test_that("bad arguments are named", {
  expect_cantons_error(denoised("gen1"), "unknown_name", "gene1")
  expect_cantons_error(denoised(character()), "argument", "features")
  expect_cantons_error(denoised(method = "magic"), "argument", "method")
  expect_cantons_error(denoise(fit, method = "pseudo"), "no_data", "`data`")
  other <- `rownames<-`(tissue$counts, paste0("ENSG", 1:60))
  expect_cantons_error(denoise(fit, data = other), "unknown_name", "gene1")
  unplaced <- quick_fit(tissue$counts, graph = spatial_graph(tissue$coords))
  expect_cantons_error(denoise(unplaced, method = "impute", data = tissue$counts), "coords")
})

test_that("the regression is a linear model's, also on repeated, constant and tiny components", {
  withr::local_seed(1)
  plain <- matrix(stats::rnorm(600), 200)
  values <- plain %*% matrix(1:6, 3) + stats::rnorm(400) + 50
  measured <- seq_len(200) %% 7 > 0
  expected <- cbind(1, plain) %*% stats::coef(stats::lm(values ~ plain, subset = measured))
  awkward <- cbind(0, plain[, 1] + 100, 3, 1e-9 * plain[, 2], plain[, 1] - plain[, 2], plain[, 3])
  for (embedding in list(plain, awkward)) {
    expect_close(regress(values, embedding, measured, FALSE), expected, 1e-8)
  }
})
