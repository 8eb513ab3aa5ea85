tissue <- plain_tissue(modalities = "adt")
fit <- quick_fit(tissue$counts, coords = tissue$coords)

test_that("print() gives the method, the size and the recipe", {
  expect_identical(utils::capture.output(fit), c(
    "<cantons_fit> GraphPCA: 3 domains", "240 spots in 1 section, rank 5",
    'Features: 60 of counts, by "pearson"'
  ))
  bare <- quick_fit(tissue$counts, NULL, coords = tissue$coords)
  expect_output(expect_invisible(print(bare)), "no domains yet")
  expect_null(summary(bare)$domains)
})

test_that("summary() has the domains, the settings and each component's top genes", {
  summary <- summary(fit, n_top = 3)
  expect_identical(summary$domains$spots, tabulate(fit$domain))
  expect_equal(summary$domains$confidence[[2]], mean(fit$confidence[fit$domain == "2"]))
  expect_identical(summary$top_features[[2]], names(sort(-abs(fit$loadings[, 2])))[1:3])
  expect_output(print(summary), "lambda = 0.5.*Converged after.*graphpca_5: gene")
  expect_cantons_error(summary(fit, n_top = 0), "argument", "n_top")
})

test_that("summary() says what was chosen, and what did not converge", {
  chosen <- find_domains(tissue$counts, coords = tissue$coords)
  expect_output(print(summary(chosen)), "scale.*from the data .coarse 2, auto 3, fine [4-9]")
  expect_warning(cut_short <- run_jgrnmf(tissue$counts, coords = tissue$coords, max_iter = 1))
  expect_output(print(summary(cut_short)), "sigma = 0.*without converging after 1 iteration\\.")
})

test_that("SMODEL's summary has the weights of the views, whatever their names", {
  views <- list(`{rna}` = tissue$counts, `%s %d` = tissue$adt)
  summary <- summary(run_smodel(views, 3, coords = tissue$coords))
  expect_identical(dim(summary$domain_view_weights), c(3L, 2L))
  expect_output(print(summary), '60 of {rna}, by "log"; 30 of %s %d', fixed = TRUE)
  expect_output(print(summary), "by domain.*all +0\\.[0-9]+ +0\\.[0-9]+")
})
