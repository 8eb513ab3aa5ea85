tissue <- small_tissue()

test_that("every kind of image gives the positions, in the order of the cells", {
  for (kind in image_kinds) {
    read <- tissue_of(seurat_with(tissue, kind))
    expect_tissue(read, tissue)
    expect_true(read$y_down)
  }
})

test_that("positions follow subset(), RenameCells() and merge()", {
  for (kind in c("VisiumV1", "VisiumV2", "segmentation", "SlideSeq")) {
    object <- seurat_with(tissue, kind)
    suppressWarnings({
      part <- subset(object, cells = colnames(object)[100:31])
      renamed <- SeuratObject::RenameCells(object, add.cell.id = "a")
      merged <- merge(part, renamed)
    })
    expect_tissue(tissue_of(part), take_spots(tissue, 31:100))
    expect_tissue(tissue_of(renamed), tissue)
    expect_tissue(tissue_of(merged), take_spots(tissue, c(31:100, 1:240)))
    expect_identical(as.integer(tissue_of(merged)$sample), rep(1:2, c(70, 240)))
  }
})

test_that("cropped views are not sections", {
  object <- seurat_with(tissue)
  crop <- \(rows) seurat_image(tissue$coords[rows, ], "centroids")
  object@images <- list(zoom = crop(20:60), main = crop(1:240))
  expect_tissue(tissue_of(object), tissue)
  expect_identical(levels(tissue_of(object)$sample), "main")

  object@images <- list(left = crop(1:100), right = crop(150:240), middle = crop(90:160))
  expect_tissue(tissue_of(object), tissue)
  expect_identical(nlevels(tissue_of(object)$sample), 1L)
})

test_that("spots off the tissue are left out", {
  flagged <- seurat_with(tissue, "VisiumV1")
  flagged@images$slice@coordinates[paste0("spot", 1:40), "tissue"] <- 0
  outside <- seurat_with(take_spots(tissue, 41:240), "VisiumV2", tissue$counts)
  for (object in list(flagged, outside)) {
    expect_message(read <- tissue_of(object), "40 spots", class = "cantons_message_off_tissue")
    expect_tissue(read, take_spots(tissue, 41:240))
  }
})

test_that("Space Ranger's pixels and image are read the same from every Seurat version", {
  need_package("Seurat", "hdf5r")
  folder <- data_path("vendor", "seurat_visium")
  object <- Seurat::Load10X_Spatial(folder)
  file <- file.path(folder, "spatial", "tissue_positions_list.csv")
  pixels <- as.matrix(utils::read.csv(file, header = FALSE, row.names = 1)[colnames(object), 5:4])
  old <- object
  old@images$slice1 <- Seurat::Read10X_Image(dirname(file), image.type = "VisiumV1")
  for (version in list(object, old)) {
    expect_equal(read_positions(version)$coords, pixels, ignore_attr = TRUE)
    image <- read_images(version)$slice1
    expect_equal(image$xmax, ncol(image$raster) / object@images$slice1@scale.factors$lowres)
  }
})

test_that("each Visium HD bin size is read by itself", {
  need_package("Seurat", "hdf5r", "arrow")
  object <- suppressWarnings(Seurat::Load10X_Spatial(data_path("vendor", "seurat_visium_hd")))
  for (size in c("008um", "016um")) {
    assay <- paste0("Spatial.", size)
    image <- paste0("slice1.", size)
    read <- suppressMessages(tissue_of(object, assay = assay))
    expect_setequal(read$spot_names[read$fitted], SeuratObject::Cells(object[[image]]))
    expect_identical(levels(read$sample), image)
  }
  expect_error(tissue_of(object, assay = names(object@assays)), "share", class = "cantons_error")
})

test_that("a map is never the mirror image of Seurat's own", {
  handedness <- function(plot, coords) {
    sign(det(stats::cor(ggplot2::layer_data(plot)[c("x", "y")], coords)))
  }
  for (kind in c("centroids", "SlideSeq")) {
    object <- seurat_with(tissue, kind)
    draw <- if (kind == "centroids") Seurat::ImageDimPlot else Seurat::SpatialDimPlot
    theirs <- suppressWarnings(draw(object))[[1]]
    expect_identical(
      handedness(plot_domains(object, group = tissue$domain), tissue$coords),
      handedness(theirs, theirs$data[c("x", "y")])
    )
  }
})

test_that("an image without the cells' names is blamed, and `coords` gets round it", {
  object <- seurat_with(tissue, "centroids")
  for (cells in list(character(), as.character(1:240))) {
    object@images$slice@boundaries$cells@cells <- cells
    expect_cantons_error(tissue_of(object), "coords", '"slice" names none')
    expect_tissue(tissue_of(object, tissue$coords), tissue)
  }
})
