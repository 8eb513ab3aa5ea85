pair <- plain_tissue(n_sections = 2, batch_effect = 0.5, modalities = "adt")
sections <- split_sections(pair[names(pair) != "adt"])
old <- sections[[1]]
new <- sections[[2]]
fit <- quick_fit(old$counts, coords = old$coords)

test_that("every method's domains keep their labels on a new section", {
  for (fitter in fitting_functions) {
    fit <- get(fitter)(old$counts, 3, coords = old$coords)
    predicted <- predict(fit, new$counts, coords = new$coords)
    label_of <- vapply(levels(old$domain), domain_of, character(1), fit = fit, truth = old$domain)
    expect_gt(mean(predicted$domain == label_of[new$domain]), 0.9, label = fitter)
    expect_true(all(predicted$confidence >= 0 & predicted$confidence <= 1))
    expect_identical(predicted$loadings, fit$loadings)
    again <- predict(fit, old$counts, coords = old$coords)
    expect_gt(mean(again$domain == fit$domain), 0.95, label = fitter)
  }
})

test_that("GraphPCA's own section gets its embedding back", {
  again <- predict(fit, old$counts, coords = old$coords, batch = FALSE)
  expect_close(again$embedding, fit$embedding, 1e-3)
})

test_that("genes are matched by name, and half of them are enough", {
  labels <- \(counts) predict(fit, counts, coords = new$coords)$domain
  expect_identical(labels(new$counts[60:1, ]), labels(new$counts))
  expect_gt(mean(labels(new$counts[1:45, ]) == labels(new$counts)), 0.9)
  expect_cantons_error(labels(new$counts[1:20, ]), "features", "only 20 of the fit's 60")
})

test_that("objects come back with the result", {
  expected <- predict(fit, new$counts, coords = new$coords)$domain
  for (object in list(as_seurat(new), as_spe(new))) {
    expect_identical(unname(predict(fit, object)$graphpca_domain), expected)
    expect_identical(get_fit(predict(fit, object, name = "mapped"), "mapped")$domain, expected)
  }
})

test_that("a section that holds only some of the domains gets those", {
  part <- take_spots(new, new$domain != "1")
  predicted <- predict(fit, part$counts, coords = part$coords)$domain
  expect_identical(levels(predicted), levels(fit$domain))
  expect_lt(mean(predicted == domain_of(fit, old$domain, "1")), 0.05)
})

test_that("renamed and split domains are predicted, and no domains give an embedding", {
  levels(fit$domain) <- c("cortex", "100%", "{x}")
  split <- cluster_domains(fit, 2, within = "cortex")
  expect_identical(levels(predict(split, new$counts, new$coords)$domain), levels(split$domain))
  bare <- predict(quick_fit(old$counts, NULL, coords = old$coords), new$counts, new$coords)
  expect_null(bare$domain)
  expect_identical(dim(bare$embedding), c(240L, 5L))
})

test_that("several modalities are matched by name", {
  both <- \(section) list(rna = section$counts, adt = pair$adt[, colnames(section$counts)])
  fit <- run_smodel(both(old), 3, coords = old$coords)
  predicted <- predict(fit, rev(both(new)), coords = new$coords)
  expect_gt(ari(predicted$domain, new$domain), 0.8)
  expect_cantons_error(predict(fit, new$counts, new$coords), "modalities", "adt")
})

test_that("one spot can be labelled", {
  one <- predict(fit, old$counts[, 1, drop = FALSE], old$coords[1, , drop = FALSE], batch = FALSE)
  expect_identical(one$domain, fit$domain[1])
})

test_that("bad arguments are named", {
  expect_cantons_error(predict(fit), "argument", "newdata")
  expect_error(predict(fit, new$counts, cords = new$coords), "cords")
  expect_cantons_error(predict(fit, log_normalized(new$counts), new$coords), "normalized")
  fit$format_version <- format_version + 1L
  expect_cantons_error(predict(fit, new$counts, new$coords), "format_version")
})

test_that("SMODEL smooths new spots by its own lambda", {
  for (lambda in c(0.1, 30)) {
    for (algorithm in c("constrained", "published")) {
      fit <- run_smodel(
        old$counts, 3,
        coords = old$coords, lambda = lambda, beta = 0, algorithm = algorithm, rank = 5
      )
      again <- predict(fit, old$counts, old$coords, batch = FALSE)
      expect_close(again$embedding, fit$embedding, 0.02)
    }
  }
})
