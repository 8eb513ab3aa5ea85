cells <- simulate_tissue(900, 40, 3, resolution = "cell")
pair <- small_tissue(resolution = "cell", n_sections = 2)

read_quietly <- \(...) suppressMessages(tissue_of(...))
sections_of <- \(...) read_quietly(...)$sample
unsectioned <- \(tissue) tissue[c("counts", "coords", "domain")]

# The tissue as a grid of fields, each moved `gap` away from the last.
in_fields <- function(tissue, n, gap = 0) {
  place <- apply(tissue$coords, 2, \(axis) as.integer(cut(axis, n)))
  tissue$coords <- tissue$coords + gap * place
  c(tissue, list(sample = factor(paste0("fov", place[, 1], place[, 2]))))
}

test_that("a column whose groups lie on top of each other gives the sections", {
  for (column in c("library_id", "Sample.Name", "fov", "orig.ident", "batch")) {
    for (object in list(as_spe(unsectioned(pair)), seurat_with(pair, "centroids"))) {
      object[[column]] <- pair$sample
      expect_message(read <- tissue_of(object), column, class = "cantons_message_sections")
      expect_identical(read$sample, pair$sample)
      expect_identical(nlevels(sections_of(object, sample = FALSE)), 1L)
    }
  }
  object <- as_spe(unsectioned(pair))
  object$library_id <- pair$sample
  expect_identical(sections_of(object[, shuffled(480)]), pair$sample[shuffled(480)])
})

test_that("labels within one tissue are not sections", {
  object <- as_spe(cells)[, order(cells$cell_type)]
  object$batch <- rep(c("a", "b"), 450)
  object$fov <- in_fields(cells, 3)$sample[order(cells$cell_type)]
  expect_identical(nlevels(expect_silent(tissue_of(object))$sample), 1L)
})

test_that("lattices that coincide are told apart, or refused", {
  spots <- small_tissue(n_sections = 2)
  expect_identical(sections_of(spots$counts, spots$coords), spots$sample)
  object <- as_spe(unsectioned(spots))[, -(1:9)]
  expect_cantons_error(tissue_of(object), "sample", "positions repeat")
  object$anything <- spots$sample[-(1:9)]
  expect_identical(sections_of(object), object$anything)

  barcodes <- withr::with_seed(1, replicate(240, sample(c("A", "C", "G", "T"), 16, TRUE)))
  colnames(pair$counts) <- paste0(apply(barcodes, 2, paste, collapse = ""), "-1_", pair$sample)
  expect_cantons_error(tissue_of(pair$counts, unname(pair$coords)), "sample", "barcodes repeat")
})

test_that("fields that abut give the domains of the whole", {
  whole <- quick_fit(cells$counts, coords = cells$coords)
  for (n in c(3, 6)) {
    for (object in list(as_seurat(in_fields(cells, n)), as_spe(in_fields(cells, n)))) {
      suppressMessages(expect_message(fitted <- quick_fit(object), paste(n^2, "fields")))
      expect_identical(get_fit(fitted)$domain, whole$domain)
      part <- quietly(fitted[, which(cells$domain != 2)])
      expect_identical(nlevels(result_positions(part, read_result(part))$sample), 1L)
    }
  }
  object <- as_seurat(in_fields(cells, 3))
  expect_named(read_images(object, sections_of(object)), "fov11+8")
  expect_identical(nlevels(sections_of(object, sample = "sample")), 9L)
})

test_that("cores that lie apart, and fields that overlap, stay sections", {
  for (gap in c(100, -40)) {
    expect_identical(nlevels(sections_of(as_spe(in_fields(cells, 3, gap)))), 9L)
  }
  cores <- as_spe(in_fields(cells, 3, 60))
  one_tiny <- cores[, cores$sample != "fov22" | seq_len(900) %% 8 == 0]
  expect_identical(nlevels(sections_of(one_tiny)), 9L)
})

test_that("serial sections are one stack, with a batch each", {
  pair$coords <- cbind(pair$coords, z = 10 * as.integer(pair$sample))
  fitted <- suppressMessages(quick_fit(as_spe(pair)))
  for (fit in list(get_fit(fitted), get_fit(suppressMessages(predict(get_fit(fitted), fitted))))) {
    expect_identical(nlevels(fit$sample), 1L)
    expect_identical(fit$batch, pair$sample)
  }
  expect_identical(levels(summarize_domains(fitted)$shares$sample), levels(pair$sample))

  pair$coords[, "z"] <- seq_len(480) %% 7
  expect_identical(sections_of(as_spe(pair)), pair$sample)
})

test_that("a section with a blank name is counted", {
  blank <- rep(c("", "b"), each = 240)
  fit <- quick_fit(pair$counts, coords = pair$coords, sample = blank)
  expect_identical(sum(summarize_domains(fit)$shares$n_spots), 480L)
  bulk <- summarize_domains(pair$counts, by = blank, group = pair$domain)
  expect_identical(levels(bulk$shares$sample), c("unnamed", "b"))
})

test_that("fields that `sample` keeps apart stay so in predict()", {
  fields <- in_fields(cells, 2)
  fitted <- quick_fit(as_spe(fields), sample = fields$sample)
  expect_identical(get_fit(predict(get_fit(fitted), fitted))$sample, fields$sample)
})
