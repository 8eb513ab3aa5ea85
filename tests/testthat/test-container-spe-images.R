test_that("a SpatialFeatureExperiment has y upwards, and its images know their extent", {
  need_package("SpatialExperiment")
  # Stand-ins with the slots of the real classes, whose package is large.
  classes <- new.env()
  define <- \(...) methods::setClass(..., where = classes, package = ".GlobalEnv")
  define("SpatialFeatureExperiment", contains = class(as_spe(small_tissue())))
  define("AlignedSpatialImage", contains = c("VirtualSpatialImage", "VIRTUAL"))
  ext_image <- define("ExtImage", contains = c("AlignedSpatialImage", "array"), c(ext = "numeric"))

  tissue <- small_tissue()
  colnames(tissue$coords) <- c("pxl_col_in_fullres", "pxl_row_in_fullres")
  object <- as_spe(tissue)
  expect_true(tissue_of(object)$y_down)
  object <- methods::new("SpatialFeatureExperiment", object)
  expect_false(tissue_of(object)$y_down)

  extent <- c(xmin = 5, xmax = 35, ymin = -20, ymax = 0)
  white_on_top <- ext_image(array(rep(c(255, 0), each = 3), c(3, 2)), ext = extent)
  object@int_metadata$imgData <- S4Vectors::DataFrame(
    sample_id = "section1", image_id = "dapi", data = I(list(white_on_top)), scaleFactor = NA
  )
  image <- read_images(object)$section1
  expect_identical(unlist(image[names(extent)]), extent)
  expect_identical(as.matrix(image$raster), matrix(c("#000000", "#FFFFFF"), 2, 3))
})
