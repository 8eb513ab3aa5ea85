tissue <- small_tissue(n_sections = 2, modalities = "adt")

test_that("barcodes may repeat between sections, or be absent", {
  object <- as_spe(tissue)
  for (names in list(rep(paste0("AC", 1:240), 2), NULL)) {
    colnames(object) <- names
    expect_tissue(tissue_of(object), tissue)
    expect_identical(tissue_of(object)$sample, tissue$sample)
  }
})

test_that("counts are found by experiment and assay", {
  object <- as_spe(tissue)
  logged <- replace(tissue, "counts", list(log1p(tissue$counts)))
  SummarizedExperiment::assays(object) <- list(logcounts = logged$counts, counts = tissue$counts)
  expect_tissue(tissue_of(object), tissue)
  expect_tissue(tissue_of(object, layer = "logcounts"), logged)
  expect_tissue(tissue_of(object, assay = "logcounts"), logged)
  read <- modalities_of(object, c("RNA", "ADT"))$modalities
  expect_identical(lapply(read, `[[`, "kind"), list(RNA = "rna", ADT = "adt"))
  expect_error(tissue_of(object, assay = "adt"), '"ADT"', class = "cantons_error_unknown_name")

  SummarizedExperiment::assays(object) <- list(tissue$counts)
  expect_tissue(tissue_of(object), tissue)
})

test_that("an HDF5 assay stays on disk", {
  need_package("HDF5Array")
  file <- withr::local_tempfile(fileext = ".h5")
  on_disk <- HDF5Array::writeHDF5Array(tissue$counts, file, with.dimnames = TRUE)
  read <- tissue_of(as_spe(replace(tissue, "counts", list(on_disk))))
  expect_s4_class(read$modalities$main$parts[[1]]$matrix, "HDF5Matrix")
  expect_tissue(read, tissue)
})

test_that("a SingleCellExperiment works with coords", {
  object <- methods::as(as_spe(tissue), "SingleCellExperiment")
  SingleCellExperiment::reducedDim(object, "spatial") <- tissue$coords
  expect_error(tissue_of(object), class = "cantons_error_coords")
  expect_tissue(tissue_of(object, "spatial"), tissue)
})

test_that("a raw Visium object gives the pixels of the spots on the tissue", {
  object <- read_visium_spe(c("section1", "section2"))
  expect_message(read <- tissue_of(object), class = "cantons_message_off_tissue")
  expect_identical(read$fitted, which(object$in_tissue))
  pixels <- SpatialExperiment::spatialCoords(object)
  expect_equal(read$coords, pixels[read$fitted, ], ignore_attr = TRUE)
  expect_true(read$y_down)
  images <- read_images(object)
  expect_named(images, levels(read$sample))
  expect_true(all(read$coords[, "x"] < images[[1]]$xmax, read$coords[, "y"] < images[[1]]$ymax))
})

test_that("coords stands in for positions that are unusable", {
  object <- as_spe(replace(tissue, "coords", list(tissue$coords[, c(1, 1)])))
  expect_error(tissue_of(object), class = "cantons_error_coords")
  expect_tissue(tissue_of(object, S4Vectors::DataFrame(tissue$coords)[480:1, ]), tissue)
})
