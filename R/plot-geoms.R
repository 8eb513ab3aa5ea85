# Spots whose `diameter` is in the units of the coordinates, so that they fill the tissue at any
# size of figure. geom_point() takes millimetres.
geom_spots <- function(mapping, raster, ...) {
  geom <- ggplot2::ggproto(
    "GeomSpots", ggplot2::GeomPoint,
    required_aes = c("x", "y", "diameter"),
    draw_panel = function(data, panel_params, coord, raster) {
      ranges <- vapply(coord$range(panel_params), function(range) abs(diff(range)), numeric(1))
      spots <- coord$transform(data, panel_params)
      if (raster) spots_raster(spots, ranges) else spots_grob(spots, ranges)
    }
  )
  ggplot2::layer(
    geom = geom, stat = "identity", position = "identity", mapping = mapping,
    params = list(raster = raster, ...)
  )
}

spots_grob <- function(spots, ranges) {
  # R draws a filled circle at three quarters of its nominal size.
  size <- grid::unit(spots$diameter / ranges[["x"]] / 0.75, "npc")
  grid::pointsGrob(
    spots$x, spots$y,
    pch = 16, size = size, default.units = "npc",
    gp = grid::gpar(col = ggplot2::alpha(spots$colour, spots$alpha))
  )
}

# Each pixel takes one spot's colour. Rasterisers that blend overlapping spots, as scattermore
# does, would mix two domains into the colour of a third.
spots_raster <- function(spots, ranges) {
  # Twelve pixels across a spot make it round. The cap bounds the size of the file.
  pixel <- max(spots$diameter[[1]] / 12, max(ranges) / 1500)
  size <- ceiling(ranges / pixel)
  radius <- max(spots$diameter[[1]] / pixel / 2, 1)
  disc <- expand.grid(x = -6:6, y = -6:6)
  disc <- disc[disc$x^2 + disc$y^2 <= radius^2, ]
  owner <- matrix(NA_integer_, size[["y"]], size[["x"]])
  # The centres come last, so that each pixel goes to the nearest spot.
  for (k in order(-(disc$x^2 + disc$y^2))) {
    row <- ceiling((1 - spots$y) * size[["y"]]) + disc$y[[k]]
    column <- ceiling(spots$x * size[["x"]]) + disc$x[[k]]
    visible <- which(row >= 1 & row <= size[["y"]] & column >= 1 & column <= size[["x"]])
    owner[cbind(row, column)[visible, , drop = FALSE]] <- visible
  }
  image <- matrix(ggplot2::alpha(spots$colour, spots$alpha)[owner], nrow(owner))
  whole <- grid::unit(1, "npc")
  grid::rasterGrob(image, width = whole, height = whole, interpolate = FALSE)
}

# One image per panel, which annotation_raster() can't do. `images` is named by section, and
# `extents` has a row for each.
geom_images <- function(images, extents) {
  geom <- ggplot2::ggproto(
    "GeomImages", ggplot2::Geom,
    required_aes = c("xmin", "xmax", "ymin", "ymax", "section"),
    draw_panel = function(data, panel_params, coord, images) {
      box <- coord$transform(data, panel_params)
      grid::rasterGrob(
        images[[as.character(box$section)]],
        x = (box$xmin + box$xmax) / 2, y = (box$ymin + box$ymax) / 2,
        width = abs(box$xmax - box$xmin), height = abs(box$ymax - box$ymin)
      )
    }
  )
  ggplot2::layer(
    geom = geom, stat = "identity", position = "identity", data = extents, inherit.aes = FALSE,
    mapping = ggplot2::aes(
      xmin = .data$xmin, xmax = .data$xmax, ymin = .data$ymin, ymax = .data$ymax,
      section = .data$sample
    ),
    params = list(images = images)
  )
}
