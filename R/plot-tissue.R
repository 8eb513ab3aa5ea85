# What every map of the tissue shares: its spots, the image below them, its axes and its theme.

check_map_style <- function(image, point_size, raster) {
  check_flag(image)
  check_number(point_size, 0.01, 100)
  if (!is.null(raster)) {
    check_flag(raster)
  }
}

# Past so many, shapes are slow to draw and make large files.
max_vector_spots <- 2e4

# `spots` is the layout's, with columns added and perhaps repeated for several panels.
tissue_plot <- function(layout, spots, mapping, images = NULL, point_size = 1, raster = NULL) {
  style <- list(point_size = point_size, raster = raster)
  tissue_canvas(layout, spots, images) + spot_layer(layout, spots, mapping, style)
}

# A map without its spots.
tissue_canvas <- function(layout, spots, images) {
  ggplot2::ggplot(spots, ggplot2::aes(.data$x, .data$y)) +
    image_layer(images, layout) +
    tissue_axes(layout) +
    ggplot2::coord_fixed() +
    ggplot2::theme_void() +
    ggplot2::theme(
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(6, 6, 6, 6),
      strip.text = ggplot2::element_text(size = 10, margin = ggplot2::margin(3, 3, 3, 3))
    )
}

# `style` is list(point_size, raster).
spot_layer <- function(layout, spots, mapping, style, paint = "colour") {
  size <- style$point_size
  spots$diameter <- spots$diameter * size
  tiles <- lapply(layout$tiles, `*`, max(size, 1))
  if (style$raster %||% (nrow(spots) > max_vector_spots)) {
    return(geom_spot_pixels(mapping, tiles, spots, paint, cover = size^2))
  }
  # Spots that leave gaps are round, also on a grid.
  geom_spots(mapping, if (size < 1) lapply(tiles, `[`, 0) else tiles, spots, paint)
}

# The axes hold every panel's frame, even where no layer has data at its edges.
tissue_axes <- function(layout) {
  box <- panel_box(layout$frames)
  margin <- max(layout$frames$spacing / layout$frames$unit)
  expand <- ggplot2::expansion(mult = 0.01, add = margin)
  list(
    ggplot2::scale_x_continuous(limits = \(limits) range(limits, box$x), expand = expand),
    ggplot2::scale_y_continuous(
      limits = \(limits) sort(range(limits, box$y), decreasing = layout$y_down), expand = expand,
      transform = if (layout$y_down) "reverse" else "identity"
    )
  )
}

# list(x, y): the limits that hold every panel's spots.
panel_box <- function(frames) {
  list(
    x = range((frames$left + outer(frames$width, 0:1) - frames$centre_x) / frames$unit),
    y = range((frames$low + outer(frames$height, 0:1) - frames$centre_y) / frames$unit)
  )
}

facet_sections <- function(layout, ncol = NULL) {
  if (nrow(layout$frames) > 1) ggplot2::facet_wrap("sample", ncol = ncol)
}
