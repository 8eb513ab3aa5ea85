# What is drawn over a map's spots: outlines, names and a scale bar.

# The outlines of the domains of laid-out `spots`, as a table of vertices.
domain_outlines <- function(spots, shown) {
  map <- list(
    domain = spots$domain, sample = spots$sample, coords = cbind(spots$x, spots$y),
    spots = spot_set(NULL, nrow(spots))
  )
  # Specks that are too small to see would be all line.
  min_spots <- max(5, nrow(spots) / nlevels(spots$sample) / 2000)
  outlines <- map_patches(map, min_spots, threads = NULL)$outlines
  outlines <- outlines[outlines$domain %in% shown, ]
  outlines$panel <- spots[["panel"]][rep(1, nrow(outlines))]
  outlines
}

# Black on white shows on any colour.
outline_layers <- function(outlines) {
  line <- function(colour, linewidth) {
    ggplot2::geom_path(
      ggplot2::aes(group = paste(.data$patch, .data$ring)), outlines,
      colour = colour, linewidth = linewidth, lineend = "round"
    )
  }
  if (NROW(outlines) > 0) list(line("white", 1), line("black", 0.45))
}

# Each patch in its domain's colour, faint enough for an image to show through.
tinted_outline_layer <- function(outlines, paint) {
  tinted <- function(self, data, panel_params, coord) {
    data$colour <- data[[paint]]
    data$fill <- ggplot2::alpha(data$colour, 0.15)
    ggplot2::GeomPolygon$draw_panel(data, panel_params, coord)
  }
  key <- \(data, ...) grid::circleGrob(r = 0.3, gp = grid::gpar(fill = data[[paint]], col = NA))
  mapping <- ggplot2::aes(group = .data$patch, subgroup = .data$ring)
  mapping[[paint]] <- rlang::quo(.data$domain)
  ggplot2::layer(
    geom = ggplot2::ggproto(NULL, ggplot2::GeomPolygon, draw_panel = tinted, draw_key = key),
    stat = "identity", position = "identity", data = outlines, mapping = mapping,
    params = list(linewidth = 0.6)
  )
}

# Writes each domain's name once in each panel. `spots` has the columns that facets go by.
name_layer <- function(spots, shown) {
  panel <- cell_index(spots$sample, spots[["panel"]] %||% spots$sample)
  rows <- lapply(split(seq_len(nrow(spots)), as_factor(panel)), function(rows) {
    rows <- even_sample(rows, 1e5)
    rows[innermost_spots(spots$x[rows], spots$y[rows], spots$domain[rows])]
  })
  places <- spots[unlist(rows), ]
  ggrepel::geom_text_repel(
    ggplot2::aes(label = .data$domain), places[places$domain %in% shown, ],
    size = if (length(shown) > n_plain_colours) 2.7 else 3.4, fontface = "bold", colour = "black",
    bg.colour = "white", bg.r = 0.12, point.size = NA, box.padding = 0.1, max.overlaps = Inf,
    segment.size = 0.3, min.segment.length = 0.3, seed = 1
  )
}

# For each domain, its spot with most of the domain around it. Its mean position may lie outside it,
# as a ring's does.
innermost_spots <- function(x, y, domain) {
  n_bins <- 60
  side <- max(diff(range(x)), diff(range(y)), .Machine$double.xmin) / (n_bins - 1)
  bin <- 1 + round((x - min(x)) / side) + n_bins * round((y - min(y)) / side)
  blur <- stats::dnorm(outer(seq_len(n_bins), seq_len(n_bins), "-"), sd = 2.5)
  vapply(split(seq_along(x), domain, drop = TRUE), function(own) {
    density <- blur %*% matrix(tabulate(bin[own], n_bins^2), n_bins) %*% blur
    own[[which.max(density[bin[own]])]]
  }, integer(1))
}

check_scale_bar <- function(scale_bar, microns) {
  if (!rlang::is_bool(scale_bar) && !(is_number(scale_bar) && scale_bar > 0)) {
    abort_argument(scale_bar, "scale_bar", "TRUE, FALSE or a length")
  }
  check_positive(microns)
}

# A bar below the lower left corner of each panel.
scale_bar_layers <- function(layout, scale_bar, microns) {
  if (isFALSE(scale_bar)) {
    return(NULL)
  }
  bars <- layout$frames
  box <- panel_box(bars)
  spacing <- max(bars$spacing / bars$unit)
  size <- max(diff(box$x), diff(box$y), spacing)
  per_unit <- bars$unit * (microns %||% 1)
  length <- scale_bar
  if (isTRUE(scale_bar)) {
    length <- round_down(max(diff(box$x), size / 2) / 4 * per_unit)
  }
  bars$text <- length_text(length, !is.null(microns))
  drop <- c(bar = 0.03, text = 0.06) * size + 3 * spacing
  below <- if (layout$y_down) box$y[[2]] + drop else box$y[[1]] - drop
  bars$x <- box$x[[1]]
  bars$y <- below[["bar"]]
  bars$xend <- bars$x + length / per_unit
  list(
    ggplot2::geom_segment(ggplot2::aes(xend = .data$xend, yend = .data$y), bars, linewidth = 1),
    ggplot2::geom_text(
      ggplot2::aes(x = .data$xend + 0.015 * size, label = .data$text), bars, hjust = 0, size = 3
    ),
    ggplot2::expand_limits(y = below[["text"]])
  )
}

length_text <- function(length, in_microns) {
  in_mm <- in_microns & length >= 1000
  number <- vapply(length / ifelse(in_mm, 1000, 1), format, "", big.mark = ",", scientific = FALSE)
  paste(number, if (in_microns) ifelse(in_mm, "mm", "\u00b5m") else "units")
}
