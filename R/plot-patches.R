#' Plot patches, and distances to a border
#'
#' Patches are drawn as their outlines, with their holes. Those that the edge of the tissue cuts are
#' paler. Distances are drawn on the spots, blue inside the domain and red outside. Of several
#' sections, each is scaled to fill its panel.
#'
#' @inheritParams plot_domains
#' @param x The result of [domain_patches()] or of [border_distance()].
#' @param type `"map"` for the outlines, or `"area"` for each patch's area by domain.
#' @param numbers Whether to write each patch's number at its centre.
#' @param limit The distance at which the colours are strongest. The default is the greatest on each
#'   side of the border.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 1500, n_genes = 20, n_domains = 3, layout = "follicles")
#' found <- domain_patches(tissue$counts, group = tissue$domain, coords = tissue$coords)
#' plot(found, highlight = 3, numbers = TRUE)
#' plot(found, "area")
#' plot(border_distance(tissue$counts, 3, group = tissue$domain, coords = tissue$coords))
plot.cantons_patches <- function(x, type = c("map", "area"), highlight = NULL, numbers = FALSE,
                                 sections = NULL, ncol = NULL, ...) {
  rlang::check_dots_empty()
  type <- match_choice(type)
  check_flag(numbers)
  check_count(ncol, null = TRUE)
  check_known(highlight, levels(x$patches$domain), "domain")
  patches <- rows_to_draw(x$patches, sections)
  colours <- attr(x, "colours")
  if (!all(patches$domain %in% names(colours))) {
    colours <- domain_colours(patches$domain)
  }
  colours <- colours[intersect(names(colours), highlight %||% patches$domain)]
  if (type == "area") {
    return(patch_area_plot(patches, colours))
  }

  vertices <- x$outlines[x$outlines$patch %in% patches$patch, ]
  # Centres are laid out with the vertices, so that both are scaled alike.
  shared <- intersect(names(vertices), names(patches))
  points <- rbind(vertices[shared], patches[shared])
  positions <- list(
    coords = cbind(points$x, points$y), sample = plane_names(points), y_down = attr(x, "y_down")
  )
  layout <- tissue_layout(positions, if (is.null(points[["z"]])) sections)
  points[c("sample", "x", "y")] <- layout$spots[c("sample", "x", "y")]
  points$at_edge <- patches$at_edge[match(points$patch, patches$patch)]
  centres <- points[-seq_len(nrow(vertices)), ]
  vertices <- cbind(points[seq_len(nrow(vertices)), ], ring = vertices$ring)
  tissue_plot(layout, layout$spots[0, ], NULL, raster = FALSE) +
    patch_layers(vertices, colours) +
    facet_sections(layout, ncol) +
    if (numbers) {
      numbered <- centres[centres$domain %in% names(colours), ]
      ggplot2::geom_text(ggplot2::aes(label = .data$patch), numbered, size = 3)
    }
}

# The rows of a result that belong to the `sections`, or all of them.
rows_to_draw <- function(table, sections = NULL) {
  check_known(sections, levels(table[["sample"]]), "section")
  if (!is.null(sections)) {
    table <- table[table$sample %in% sections, ]
  }
  if (nrow(table) == 0) {
    abort_cantons("{.arg x} has no rows to draw.", "argument")
  }
  table
}

# The planes of a stack get a panel each.
plane_names <- function(points) {
  if (is.null(points[["z"]])) {
    return(points$sample)
  }
  interaction(points$sample, points$z, sep = ", z = ", drop = TRUE, lex.order = TRUE)
}

patch_layers <- function(vertices, colours) {
  mapping <- ggplot2::aes(
    group = .data$patch, subgroup = .data$ring, fill = .data$domain, alpha = .data$at_edge
  )
  list(
    ggplot2::geom_polygon(mapping, vertices, colour = "grey15", linewidth = 0.2),
    ggplot2::scale_fill_manual(
      "Domain",
      values = colours, breaks = names(colours), na.value = unlabelled_colour,
      guide = ggplot2::guide_legend(ncol = ceiling(length(colours) / 13), order = 1)
    ),
    ggplot2::scale_alpha_manual(NULL, values = c("FALSE" = 1, "TRUE" = 0.6), labels = edge_labels)
  )
}

edge_labels <- c("FALSE" = "Whole", "TRUE" = "At the edge")

patch_area_plot <- function(patches, colours) {
  patches <- patches[patches$domain %in% names(colours), ]
  mapping <- ggplot2::aes(.data$domain, .data$area, colour = .data$domain, shape = .data$at_edge)
  ggplot2::ggplot(patches, mapping) +
    ggplot2::geom_point(position = ggplot2::position_jitter(0.2, 0, seed = 1), size = 2) +
    scale_x_domains(names(colours)) +
    ggplot2::scale_y_log10("Area of a patch") +
    ggplot2::scale_colour_manual(values = colours, guide = "none") +
    ggplot2::scale_shape_manual(NULL, values = c("FALSE" = 16, "TRUE" = 1), labels = edge_labels) +
    theme_chart()
}

#' @rdname plot.cantons_patches
#' @export
plot.cantons_distance <- function(x, limit = NULL, sections = NULL, point_size = 1, raster = NULL,
                                  ncol = NULL, ...) {
  rlang::check_dots_empty()
  check_number(limit, 0, null = TRUE)
  check_map_style(FALSE, point_size, raster)
  check_count(ncol, null = TRUE)
  positions <- attr(x, "positions")
  if (length(positions$sample) != length(x)) {
    abort_cantons("{.arg x} must be the whole result of {.fn border_distance}.", "argument")
  }
  layout <- tissue_layout(positions, sections)
  spots <- layout$spots
  spots$distance <- as.double(x)[spots$spot]
  ends <- if (is.null(limit)) range(0, spots$distance, na.rm = TRUE) else c(-limit, limit)
  tissue_plot(layout, spots, ggplot2::aes(colour = .data$distance), NULL, point_size, raster) +
    facet_sections(layout, ncol) +
    scale_two_sided("Distance\nto the border", ends, "colour")
}

# scale_signed()'s colours, each strongest at its own one of the `ends` and beyond. With one scale
# for both sides, small nests in wide stroma would all be white.
scale_two_sided <- function(title, ends, aesthetics) {
  ends <- c(min(ends[[1]], -1e-12), max(ends[[2]], 1e-12))
  ggplot2::continuous_scale(
    aesthetics,
    name = title, palette = scale_signed(title)$palette, limits = ends, guide = "colourbar",
    rescaler = \(values, ...) 0.5 + values / abs(ends[1 + (values > 0)]) / 2,
    oob = \(values, ...) pmin(pmax(values, ends[[1]]), ends[[2]]), na.value = unlabelled_colour
  )
}
