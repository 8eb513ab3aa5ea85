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

spots_raster <- function(spots, ranges) {
  # Eight pixels across a spot make it round. The cap bounds the size of the file.
  diameter <- spots$diameter[[1]]
  pixel <- max(diameter / 8, max(ranges) / 1500)
  colours <- unique(spots$colour)
  rgba <- grDevices::col2rgb(colours, alpha = TRUE)[, match(spots$colour, colours), drop = FALSE]
  rgba["alpha", ] <- rgba["alpha", ] * replace(spots$alpha, is.na(spots$alpha), 1)
  image <- scattermore::scattermore(
    cbind(spots$x, spots$y),
    size = ceiling(ranges / pixel), xlim = c(0, 1), ylim = c(0, 1),
    rgba = rgba, cex = max(diameter / pixel / 2, 1)
  )
  grid::rasterGrob(image, width = grid::unit(1, "npc"), height = grid::unit(1, "npc"))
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
