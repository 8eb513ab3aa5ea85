# The tissue image beneath a map.

image_layer <- function(images, layout) {
  if (is.null(images)) {
    return(NULL)
  }
  frames <- layout$frames[layout$frames$section %in% names(images), ]
  if (nrow(frames) == 0) {
    abort_cantons(
      c("{.arg x} has no tissue image for these sections.", i = "Use {.code image = FALSE}."),
      "no_image"
    )
  }
  placed <- lapply(split(frames, frames$sample, drop = TRUE), function(frame) {
    place_image(images[[frame$section]], frame)
  })
  extents <- do.call(rbind, lapply(placed, `[[`, "extent"))
  extents$sample <- frames$sample
  geom_images(lapply(placed, `[[`, "raster"), extents)
}

# Moves an image with its section, and crops it to the spots and a margin.
place_image <- function(image, frame) {
  crop <- function(limits, centre, n_pixels, wanted) {
    edges <- seq(limits[[1]], limits[[2]], length.out = n_pixels + 1)
    ends <- findInterval(wanted + c(-3, 3) * frame$spacing, edges, all.inside = TRUE)
    list(pixels = ends[[1]]:ends[[2]], edges = (edges[ends + 0:1] - centre) / frame$unit)
  }
  x <- frame$left + c(0, frame$width)
  y <- frame$low + c(0, frame$height)
  columns <- crop(c(image$xmin, image$xmax), frame$centre_x, ncol(image$raster), x)
  rows <- crop(c(image$ymin, image$ymax), frame$centre_y, nrow(image$raster), y)
  list(
    raster = image$raster[rows$pixels, columns$pixels, drop = FALSE],
    extent = data.frame(
      xmin = columns$edges[[1]], xmax = columns$edges[[2]],
      ymin = rows$edges[[1]], ymax = rows$edges[[2]]
    )
  )
}

# One image per panel, which annotation_raster() can't do. `images` is named by section, and
# `extents` has a row for each.
geom_images <- function(images, extents) {
  geom <- ggplot2::ggproto(
    "GeomImages", ggplot2::Geom,
    required_aes = c("xmin", "xmax", "ymin", "ymax", "section"),
    draw_panel = function(data, panel_params, coord, images) {
      box <- coord$transform(data, panel_params)
      image <- images[[as.character(box$section)]]
      # The first row lies at ymin, whichever way y runs.
      rows <- sort(seq_len(nrow(image)), decreasing = box$ymin < box$ymax)
      grid::rasterGrob(
        image[rows, , drop = FALSE],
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
