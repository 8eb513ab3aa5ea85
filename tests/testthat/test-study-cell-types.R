tissue <- simulate_tissue(1200, 60, 3, resolution = "cell", mixing = 0.5)
types <- stats::setNames(tissue$cell_type, colnames(tissue$counts))
niches <- \(cell_types, ...) find_domains(NULL, 3, tissue$coords, cell_types = cell_types, ...)
fit <- niches(types)

test_that("labels alone give niches, as do their proportions in any units and order", {
  expect_gt(ari(fit$domain, tissue$domain), 0.85)
  shares <- 100 * `dimnames<-`(one_hot(as.integer(types)), list(names(types), levels(types)))
  expect_identical(niches(shares)$domain, fit$domain)
  expect_identical(niches(as.data.frame(shares))$domain, fit$domain)
  order <- shuffled(1200)
  expect_identical(niches(types[order])$domain, fit$domain[order])
})

test_that("they rescue expression that has no pattern, and follow a column into predict()", {
  object <- as_spe(
    replace(tissue, "counts", list(`colnames<-`(tissue$counts[, shuffled(1200)], names(types))))
  )
  object <- suppressMessages(find_domains(object, 3, cell_types = "cell_type", normalize = "log"))
  expect_gt(ari(object$cantons_domain, tissue$domain), 0.85)
  expect_gt(get_fit(object)$view_weights[["cell_types"]], 0.8)
  expect_gt(mean(predict(get_fit(object), object)$cantons_domain == object$cantons_domain), 0.97)
  expect_cantons_error(predict(get_fit(object), tissue$counts, tissue$coords), "unknown_name")
})

test_that("new spots may lack some types, or have no type", {
  inside <- which(fit$domain == "1" & types != levels(types)[[5]])
  some <- replace(as.character(types[inside]), 1:4, c(NA, "new"))
  again <- predict(fit, coords = unname(tissue$coords[inside, ]), cell_types = some)
  expect_gt(mean(again$domain == "1"), 0.9)
})

test_that("bad cell types are refused", {
  expect_cantons_error(find_domains(NULL, coords = tissue$coords), "argument", "cell_types")
  expect_cantons_error(niches(rep("a", 1200)), "argument", "two types")
  expect_cantons_error(niches(seq_len(1200)), "argument", "measurement")
  expect_cantons_error(niches(matrix(-1, 1200, 3)), "values", "negative")
  expect_cantons_error(
    find_domains(tissue$counts, 3, tissue$coords, cell_types = types[-1]), "mismatch"
  )
  expect_cantons_error(
    predict(fit, coords = tissue$coords, cell_types = letters[types]), "features"
  )
  expect_cantons_error(predict(fit, tissue$counts, tissue$coords), "argument", "cell_types")
})
