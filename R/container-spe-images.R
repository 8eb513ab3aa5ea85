# The images of a SpatialExperiment or a SpatialFeatureExperiment.

#' @export
container_images.SingleCellExperiment <- function(x) {
  images <- if (inherits(x, "SpatialExperiment")) SpatialExperiment::imgData(x)
  has_extent <- vapply(images$data, inherits, NA, "AlignedSpatialImage")
  usable <- which(is.finite(images$scaleFactor) | has_extent)
  first <- usable[!duplicated(images$sample_id[usable])]
  lapply(rlang::set_names(first, images$sample_id[first]), function(i) {
    image <- if (has_extent[[i]]) {
      aligned_image(images$data[[i]])
    } else {
      placed_image(SpatialExperiment::imgRaster(images$data[[i]]), images$scaleFactor[[i]])
    }
    if (is_cartesian(x)) {
      image$raster <- image$raster[rev(seq_len(nrow(image$raster))), ]
    }
    image
  })
}

# SpatialFeatureExperiment's readers flip the geometry or the image, so that y points up.
is_cartesian <- function(x) inherits(x, "SpatialFeatureExperiment")

# Its own classes of image know their extent. All convert to an ExtImage, which is an array of
# width x height x channels, on any scale.
aligned_image <- function(image) {
  if (!inherits(image, "ExtImage")) {
    image <- getExportedValue(attr(class(image), "package"), "toExtImage")(image)
  }
  size <- dim(image@.Data)
  pixels <- array(image@.Data, c(size[1:2], prod(size[-(1:2)])))
  channels <- if (dim(pixels)[[3]] < 3) c(1, 1, 1) else 1:3
  pixels <- aperm(pixels[, , channels, drop = FALSE], c(2, 1, 3))
  pixels[is.na(pixels) | pixels < 0] <- 0
  c(list(raster = grDevices::as.raster(pixels / max(pixels, 1))), as.list(image@ext))
}
