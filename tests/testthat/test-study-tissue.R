tissue <- small_tissue(n_sections = 2)
halves <- lapply(split(1:480, tissue$sample), take_spots, tissue = tissue)

test_that("sections and batches come from columns or vectors", {
  object <- as_seurat(tissue)
  donor <- factor(rep(c("b", "a"), 240))
  object$donor <- as.character(donor)
  expect_identical(tissue_of(object)$batch, tissue$sample)
  expect_identical(nlevels(tissue_of(object, batch = FALSE)$batch), 1L)
  expect_identical(tissue_of(object, batch = "donor")$batch, donor)
  expect_identical(tissue_of(object, sample = rev(object$donor))$sample, donor)
  expect_identical(nlevels(tissue_of(object, sample = "orig.ident")$sample), 1L)
  expect_identical(tissue_of(object, coords = tissue$coords)$sample, tissue$sample)

  expect_error(tissue_of(object, sample = "doner"), "donor", class = "cantons_error_unknown_name")
  expect_error(tissue_of(object, batch = 1:3), "`batch`", class = "cantons_error_argument")
  expect_error(tissue_of(object, sample = c(NA, 1:479 %% 2)), "spot1", class = "cantons_error")
  expect_error(tissue_of(object, sample = 1:480), "group", class = "cantons_error_sample")
})

test_that("a list of objects is laid end to end, and its elements are never one section", {
  halves$section2$sample <- halves$section1$sample
  objects <- list(as_seurat(halves$section1), as_spe(halves$section2))
  expect_tissue(tissue_of(objects), tissue)
  expect_identical(tissue_of(objects)$sample, tissue$sample)
  expect_identical(nlevels(tissue_of(objects, sample = "sample")$sample), 2L)
  expect_tissue(tissue_of(objects, coords = tissue$coords[480:1, ]), tissue)

  names(objects) <- c("left", "right")
  expect_identical(levels(tissue_of(objects)$sample), c("left", "right"))
  expect_named(read_images(objects), "left")
  tables <- list(right = halves$section2$coords, left = halves$section1$coords)
  expect_tissue(tissue_of(objects, coords = tables), tissue)
})

test_that("sections are read on the genes that they share", {
  halves$section2$counts <- halves$section2$counts[60:11, ]
  expect_message(read <- tissue_of(lapply(halves, as_spe)), "50 features")
  expect_tissue(read, replace(tissue, "counts", list(tissue$counts[11:60, ])))

  rownames(halves$section2$counts) <- paste0("ENSG", 1:50)
  expect_error(tissue_of(lapply(halves, as_spe)), "ENSG1", class = "cantons_error_features")
})

test_that("counts are not copied", {
  counts <- tissue$counts
  for (x in list(counts, as_spe(tissue))) {
    part <- tissue_of(x, tissue$coords)$modalities[[1]]$parts[[1]]
    expect_identical(rlang::obj_address(part$matrix@x), rlang::obj_address(counts@x))
  }
  object <- as_seurat(tissue)
  part <- tissue_of(quick_fit(object))$modalities[[1]]$parts[[1]]
  expect_identical(
    rlang::obj_address(part$matrix@x), rlang::obj_address(object@assays$RNA@layers$counts@x)
  )
})

test_that("a merged object without images is split by its origins, unless `sample` is given", {
  object <- seurat_with(tissue)
  object$orig.ident <- tissue$sample
  expect_message(read <- tissue_of(object, tissue$coords), "orig.ident", class = "cantons_message")
  expect_identical(read$sample, tissue$sample)
  read <- expect_silent(tissue_of(object, tissue$coords, object[["orig.ident"]]))
  expect_identical(read$sample, tissue$sample)
})
