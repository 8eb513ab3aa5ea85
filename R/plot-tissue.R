# What every map of the tissue shares: where the spots go, how large they are, and the image below.

# `spots` has a row for each spot to draw, and `spot` is its index in `positions`. Facets with a
# fixed aspect ratio must share their axes, so each of several sections is moved and scaled to fill
# its panel. A single section keeps its own units.
tissue_layout <- function(positions, sections = NULL) {
  sample <- positions$sample
  check_known(sections, levels(sample), "section")
  shown <- unique(as.character(sections %||% levels(sample)))
  sample <- new_factor(match(levels(sample), shown)[sample], shown)
  spot <- which(!is.na(sample) & !is.na(positions$coords[, 1]))
  if (length(spot) == 0) {
    abort_cantons("There are no spots with positions to draw.", "coords")
  }
  spots <- data.frame(
    spot = spot, sample = drop_levels(sample[spot]),
    x = unname(positions$coords[spot, 1]), y = unname(positions$coords[spot, 2])
  )
  frames <- Map(section_frame, split(spots$x, spots$sample), split(spots$y, spots$sample))
  frames <- as.data.frame(do.call(rbind, frames))
  if (nrow(frames) == 1) {
    frames[c("centre_x", "centre_y", "unit")] <- list(0, 0, 1)
  }
  section <- as.integer(spots$sample)
  spots$x <- (spots$x - frames$centre_x[section]) / frames$unit[section]
  spots$y <- (spots$y - frames$centre_y[section]) / frames$unit[section]
  spots$diameter <- (frames$spacing / frames$unit)[section]
  list(spots = spots, frames = frames, y_down = isTRUE(positions$y_down))
}

section_frame <- function(x, y) {
  spacing <- spot_spacing(x, y)
  unit <- max(diff(range(x)), diff(range(y)), spacing)
  c(centre_x = mean(range(x)), centre_y = mean(range(y)), unit = unit, spacing = spacing)
}

# The typical distance to the fourth nearest spot: a grid's pitch, and for scattered cells about the
# width that covers the tissue.
spot_spacing <- function(x, y) {
  fourth_nearest <- function(spot) {
    squared <- (x - x[[spot]])^2 + (y - y[[spot]])^2
    squared <- squared[squared > 0]
    k <- min(4, length(squared))
    if (k == 0) 1 else sqrt(sort(squared, partial = k)[[k]])
  }
  stats::median(vapply(even_sample(seq_along(x), 21), fourth_nearest, numeric(1)))
}

check_map_style <- function(image, point_size, raster) {
  check_flag(image)
  check_number(point_size, 0.01, 100)
  if (!is.null(raster)) {
    check_flag(raster)
  }
}

# `spots` is the layout's, with columns added and perhaps repeated for several panels.
tissue_plot <- function(layout, spots, mapping, images = NULL, point_size = 1, raster = NULL) {
  spots$diameter <- spots$diameter * point_size
  margin <- max(layout$spots$diameter)
  expand <- ggplot2::expansion(mult = 0.01, add = margin)
  ggplot2::ggplot(spots, ggplot2::aes(.data$x, .data$y)) +
    image_layer(images, layout) +
    geom_spots(
      ggplot2::aes(diameter = .data$diameter, !!!mapping),
      raster = raster %||% (nrow(spots) > 1e5)
    ) +
    ggplot2::scale_x_continuous(expand = expand) +
    ggplot2::scale_y_continuous(
      expand = expand, transform = if (layout$y_down) "reverse" else "identity"
    ) +
    ggplot2::coord_fixed() +
    ggplot2::theme_void() +
    ggplot2::theme(
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(6, 6, 6, 6),
      strip.text = ggplot2::element_text(size = 10, margin = ggplot2::margin(3, 3, 3, 3))
    )
}

facet_sections <- function(layout, ncol = NULL) {
  if (nrow(layout$frames) > 1) ggplot2::facet_wrap("sample", ncol = ncol)
}

image_layer <- function(images, layout) {
  if (is.null(images)) {
    return(NULL)
  }
  sections <- intersect(levels(layout$spots$sample), names(images))
  if (length(sections) == 0) {
    abort_cantons(
      c("{.arg x} has no tissue image for these sections.", i = "Use {.code image = FALSE}."),
      "no_image"
    )
  }
  placed <- lapply(rlang::set_names(sections), function(section) {
    frame <- layout$frames[match(section, levels(layout$spots$sample)), ]
    place_image(images[[section]], frame, layout$spots[layout$spots$sample == section, ])
  })
  extents <- do.call(rbind, lapply(placed, `[[`, "extent"))
  extents$sample <- factor(sections, levels(layout$spots$sample))
  geom_images(lapply(placed, `[[`, "raster"), extents)
}

# Moves an image with its section, and crops it to the spots and a margin.
place_image <- function(image, frame, spots) {
  crop <- function(limits, centre, n_pixels, positions) {
    edges <- (seq(limits[[1]], limits[[2]], length.out = n_pixels + 1) - centre) / frame$unit
    wanted <- range(positions) + c(-3, 3) * spots$diameter[[1]]
    ends <- findInterval(wanted, edges, all.inside = TRUE)
    list(pixels = ends[[1]]:ends[[2]], edges = edges[ends + 0:1])
  }
  columns <- crop(c(image$xmin, image$xmax), frame$centre_x, ncol(image$raster), spots$x)
  rows <- crop(c(image$ymin, image$ymax), frame$centre_y, nrow(image$raster), spots$y)
  list(
    raster = image$raster[rows$pixels, columns$pixels],
    extent = data.frame(
      xmin = columns$edges[[1]], xmax = columns$edges[[2]],
      ymin = rows$edges[[1]], ymax = rows$edges[[2]]
    )
  )
}
