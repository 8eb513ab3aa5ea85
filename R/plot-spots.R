# The layer that draws spots. Their `diameter` is in the units of the coordinates, so that they
# fill the tissue at any size of figure or zoom. geom_point() takes millimetres.

# A layer with a shape for each spot. `tiles` has each panel's tile, or none for discs. Spots show
# the aesthetic `paint`: "colour", or "fill" where a map needs a second legend.
geom_spots <- function(mapping, tiles, data = NULL, paint = "colour") {
  draw <- function(data, panel_params, coord) {
    place <- \(points) coord$transform(points, panel_params)
    spots <- place(data)
    shape <- spot_shape(data, tiles, place)
    colours <- ggplot2::alpha(spots[[paint]], spots$alpha)
    if (is.null(shape$corners)) {
      # R draws a filled circle at three quarters of its nominal size.
      return(grid::pointsGrob(
        spots$x, spots$y,
        pch = 16, size = grid::unit(shape$diameter / 0.75, "npc"), default.units = "npc",
        gp = grid::gpar(col = colours)
      ))
    }
    # A thin border hides the seams that smoothing leaves between tiles.
    grid::polygonGrob(
      outer(shape$corners$x, spots$x, "+"), outer(shape$corners$y, spots$y, "+"),
      id.lengths = rep(nrow(shape$corners), nrow(spots)),
      gp = grid::gpar(fill = colours, col = if (all(is.na(spots$alpha))) colours else NA, lwd = 0.7)
    )
  }
  spots_layer(mapping, data, paint, draw_panel = draw)
}

spots_layer <- function(mapping, data, paint, ...) {
  geom <- ggplot2::ggproto(
    "GeomSpots", ggplot2::GeomPoint,
    required_aes = c("x", "y", "diameter", "section"),
    optional_aes = c("look", "xmin", "xmax", "ymin", "ymax"),
    draw_key = function(data, params, size) {
      ggplot2::draw_key_point(replace(data, "colour", data[[paint]]), params, size)
    },
    ...
  )
  ggplot2::layer(
    geom = geom, stat = "identity", position = "identity", data = data,
    mapping = ggplot2::aes(diameter = .data$diameter, section = .data$sample, !!!mapping)
  )
}

# list(diameter, corners) of the spots in one panel, as shares of the panel. `place` takes a table
# of x and y into it.
spot_shape <- function(spots, tiles, place) {
  tile <- tiles[[as.integer(spots$section[[1]])]]
  offsets <- c(0, spots$diameter[[1]], 1i * spots$diameter[[1]], tile)
  ends <- place(data.frame(x = spots$x[[1]] + Re(offsets), y = spots$y[[1]] + Im(offsets)))
  ends <- data.frame(x = ends$x[-1] - ends$x[[1]], y = ends$y[-1] - ends$y[[1]])
  list(diameter = max(abs(ends$x[1:2])), corners = if (length(tile) > 0) ends[-(1:2), ])
}

# geom_spots() as pixels. ggplot2 takes seconds over a million rows, so it sees only one spot of
# each look, which is enough for scales, legends and facets. The rest join at the last moment.
# `cover` is the share of its tile that a spot fills.
geom_spot_pixels <- function(mapping, tiles, spots, paint = "colour", cover = 1) {
  looks <- spot_looks(spots, mapping)
  scales <- NULL
  draw_layer <- function(self, data, params, layout, coord) {
    scales <<- layout$get_scales(1)
    ggplot2::ggproto_parent(ggplot2::GeomPoint, self)$draw_layer(data, params, layout, coord)
  }
  draw_panel <- function(data, panel_params, coord) {
    place <- \(points) coord$transform(points, panel_params)
    # Three points tell where all others go.
    corner <- list(x = spots$x[[1]], y = spots$y[[1]], side = spots$diameter[[1]])
    probes <- data.frame(
      x = scales$x$transform(corner$x + c(0, corner$side, 0)),
      y = scales$y$transform(corner$y + c(0, 0, corner$side))
    )
    data[c("x", "y")] <- probes[1, ]
    grid::gTree(
      x = spots$x, y = spots$y, axes = lapply(place(probes), linear_axis, corner),
      look = looks$look, rows = match(seq_along(looks$model), data$look), colour = data[[paint]],
      alpha = replace(data$alpha, is.na(data$alpha), 1), shape = spot_shape(data, tiles, place),
      cover = cover, cl = "cantons_pixels"
    )
  }
  data <- spots[looks$model, ]
  data$look <- seq_len(nrow(data))
  extent <- list(xmin = min(spots$x), xmax = max(spots$x), ymin = min(spots$y), ymax = max(spots$y))
  spots_layer(
    ggplot2::aes(look = .data$look, !!!extent, !!!mapping), data, paint,
    # A model that lies beyond the user's limits still stands for spots within them.
    handle_na = \(data, params) data, draw_layer = draw_layer, draw_panel = draw_panel
  )
}

# The linear function of x and y that has the `values` at a `corner` and one side along from it.
linear_axis <- function(values, corner) {
  slopes <- (values[2:3] - values[[1]]) / corner$side
  at <- values[[1]] - sum(slopes * c(corner$x, corner$y))
  c(at = at, per_x = slopes[[1]], per_y = slopes[[2]])
}

# Each spot's `look`, and each look's `model` spot. Spots look alike if their factors are equal
# and the numbers that are mapped differ by less than the eye sees.
spot_looks <- function(spots, mapping) {
  numbers <- Filter(is.numeric, lapply(mapping, rlang::eval_tidy, spots))
  traits <- c(Filter(is.factor, spots), lapply(numbers, shade_steps))
  look <- vctrs::vec_group_id(list2DF(rlang::set_names(traits, seq_along(traits))))
  model <- integer(attr(look, "n"))
  model[look] <- seq_along(look)
  list(look = look, model = model)
}

# The two ends have steps of their own, so that a scale's limits are exact.
shade_steps <- function(values, n = 500) {
  ends <- suppressWarnings(c(min(values, na.rm = TRUE), max(values, na.rm = TRUE)))
  steps <- ceiling((values - ends[[1]]) * (n / max(diff(ends), 1e-300)))
  as.integer(steps) + (values == ends[[2]])
}

# Pixels are made when the size of the panel is known, and again when a window is resized.
#' @exportS3Method grid::makeContent
makeContent.cantons_pixels <- function(x) { # nolint: object_name_linter.
  size <- panel_pixels()
  shape <- pixel_shape(x$shape, x$cover, size)
  if (shape$kind == "tile") {
    x$alpha <- x$alpha * min(x$cover, 1)
  }
  in_pixels <- \(axis, n) c(as.list(axis * n), pixels = n)
  paints <- call_core(
    "paint",
    x = x$x, y = x$y, paint = (x$rows + 1L)[x$look], shape = shape,
    across = in_pixels(x$axes$x, size[[1]]), down = in_pixels(c(1, 0, 0) - x$axes$y, size[[2]]),
    run = single_thread
  )
  image <- farver::encode_native(c("#FFFFFF00", ggplot2::alpha(x$colour, x$alpha)))[paints]
  attributes(image) <- list(dim = rev(size), class = "nativeRaster", channels = 4L)
  whole <- grid::unit(1, "npc")
  grob <- grid::rasterGrob(image, width = whole, height = whole, interpolate = FALSE)
  grid::setChildren(x, grid::gList(grob))
}

# On a grid, gaps between spots of a few pixels would show as moire, so such spots are tiles that
# fade instead. Tiles may overlap, as each pixel goes to the nearest.
pixel_shape <- function(shape, cover, size) {
  radius <- shape$diameter * size[[1]] / 2
  is_tiny <- radius < 3
  if (is.null(shape$corners) || (cover < 1 && !is_tiny)) {
    return(list(kind = "disc", radius = radius))
  }
  corners <- shape$corners * 1.1
  list(kind = "tile", x = corners$x * size[[1]], y = -corners$y * size[[2]])
}

# The width and height of the current panel in pixels: the device's own, or on a page that has none,
# enough for print.
panel_pixels <- function() {
  whole <- grid::unit(1, "npc")
  inches <- c(grid::convertWidth(whole, "in", TRUE), grid::convertHeight(whole, "in", TRUE))
  is_page <- grepl("pdf|svg|ps$|postscript|metafile", names(grDevices::dev.cur()), TRUE)
  per_inch <- (grDevices::dev.size("px") / grDevices::dev.size("in"))[[1]]
  if (is_page) {
    # Large panels get fewer to the inch, which keeps the file small.
    per_inch <- min(max(1300 / max(inches), 150), 400)
  }
  as.integer(pmax(round(inches * min(per_inch, max_panel_pixels / max(inches))), 1))
}

max_panel_pixels <- 8000
