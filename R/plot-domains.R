#' Map the domains on the tissue
#'
#' Draws each section in its own panel, at its true aspect ratio and in the orientation of the
#' tissue image. Spots are as wide as their spacing at any size of figure, and those of a grid are
#' tiles. [domain_colours()] says how colours are chosen, and [plot_features()] draws outlines over
#' a gene.
#'
#' One section is drawn in its own coordinates, so further layers can use them. A stack has a panel
#' for each of up to 36 planes, and any other volume is cut into slabs along z. To look along z
#' instead, leave it out of `coords`.
#'
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, or a `cantons_fit`.
#' @param name The result to use. The default is the latest.
#' @param group Labels to use in place of the domains, such as an annotation: a vector with one
#'   entry per spot, or the name of a metadata column. It needs no fit.
#' @param confidence Whether to fade each spot by how uncertain its domain is.
#' @param highlight The domains to colour. The rest are grey.
#' @param sections The sections to draw, in order. The default is all.
#' @param image Whether to draw the object's tissue image beneath the spots.
#' @param point_size The width of a spot, as a multiple of the spacing.
#' @param raster Whether to draw the spots as pixels, which is quicker and keeps files small. Text
#'   and lines stay sharp. The default does so past 20,000 points.
#' @param ncol The number of columns of panels.
#' @param coords,sample For an object, the positions and sections as [find_domains()] takes them.
#'   The default is those of the fit, or else the object's own.
#' @param colours Your own colours: one for each domain in order, or any number named by domain.
#' @param annotation Other labels to draw beside the domains, given as `group` is. Each domain takes
#'   the colour of the label that it matches best, and `colours` are then those of the labels.
#' @param label Whether to write each domain's name on the tissue, in place of the legend.
#' @param outline Whether to draw the domains' outlines. Over an `image` they replace the spots.
#' @param zoom The part of the tissue to draw, as `c(xmin, xmax, ymin, ymax)` in the units of the
#'   positions.
#' @param same_scale Whether several sections share one scale, which needs their positions to be in
#'   the same units. Otherwise each fills its panel.
#' @param scale_bar `TRUE` for a scale bar of a round length, or its length: in microns if `microns`
#'   is given, and otherwise in the units of the positions.
#' @param microns The number of microns in one unit of the positions, for the scale bar. It is 1 for
#'   Xenium and MERSCOPE. Visium's spots are 100 microns apart.
#'
#' @returns A ggplot object. Its data has the columns `x`, `y`, `sample` and `domain`.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' plot_domains(fit, label = TRUE, scale_bar = TRUE)
#' plot_domains(fit, annotation = tissue$domain)
#' plot_domains(fit, highlight = 2, outline = TRUE, colours = c("2" = "firebrick"))
plot_domains <- function(x, name = NULL, group = NULL, confidence = FALSE, highlight = NULL,
                         sections = NULL, image = FALSE, point_size = if (image) 0.6 else 1,
                         raster = NULL, ncol = NULL, coords = NULL, sample = NULL, colours = NULL,
                         annotation = NULL, label = FALSE, outline = FALSE, zoom = NULL,
                         same_scale = FALSE, scale_bar = FALSE, microns = NULL) {
  check_flag(confidence)
  check_flag(label)
  check_flag(outline)
  check_map_style(image, point_size, raster)
  check_count(ncol, null = TRUE)
  check_scale_bar(scale_bar, microns)
  result <- read_domains(x, name, group)
  check_known(highlight, levels(result$domain), "domain")
  positions <- domain_positions(x, result, coords, sample)
  layout <- tissue_layout(positions, sections, zoom, same_scale)
  style <- list(
    point_size = point_size, raster = raster, label = label, outline = outline, image = image
  )

  domains <- list(title = label_title(group, "Domain"), paint = "colour", shown = highlight)
  spots <- layout$spots
  spots$domain <- result$domain[spots$spot]
  spots$confidence <- if (confidence) read_confidence(result)[spots$spot]
  beside <- NULL
  if (is.null(annotation)) {
    domains$colours <- override_colours(result_colours(result, positions), colours)
  } else {
    titles <- make.unique(c(label_title(annotation, "Annotation"), domains$title))
    annotation <- read_annotation(x, annotation, result, positions, colours)
    domains$colours <- inherit_colours(result$domain, annotation$labels, annotation$colours)
    spots$panel <- factor(titles[[2]], titles)
    beside <- annotation_layers(layout, annotation, factor(titles[[1]], titles), style)
  }
  tissue_canvas(layout, spots, if (image) read_images(x, positions$sample)) +
    beside +
    label_layers(layout, spots, domains, style) +
    scale_bar_layers(layout, scale_bar, microns) +
    facet_maps(layout, ncol, paired = !is.null(annotation))
}

label_title <- function(labels, default) if (is_string(labels)) labels else default

read_confidence <- function(result) {
  result$confidence %||% abort_cantons(
    c("These labels have no confidence to draw.", i = "Use {.code confidence = FALSE}."),
    "argument"
  )
}

annotation_layers <- function(layout, annotation, panel, style) {
  spots <- layout$spots
  spots$domain <- annotation$labels[spots$spot]
  spots$panel <- panel
  key <- list(title = as.character(panel), paint = "fill", colours = annotation$colours)
  label_layers(layout, spots, key, style)
}

# All that shows the `domain` of the `spots`. `key` is list(title, colours, shown, paint).
label_layers <- function(layout, spots, key, style) {
  shown <- as.character(key$shown %||% levels(drop_levels(spots$domain)))
  mapping <- rlang::set_names(ggplot2::aes(colour = .data$domain), key$paint)
  faded <- !is.null(spots[["confidence"]])
  mapping$alpha <- if (faded) rlang::quo(.data$confidence)
  outlines <- if (style$outline) domain_outlines(spots, shown)
  list(
    if (style$outline && style$image) {
      tinted_outline_layer(outlines, key$paint)
    } else {
      list(spot_layer(layout, spots, mapping, style, key$paint), outline_layers(outlines))
    },
    scale_domains(key$colours, key$title, key$paint, shown),
    if (faded) ggplot2::scale_alpha("Confidence", limits = c(0, 1), range = c(0.05, 1)),
    if (style$label) list(name_layer(spots, shown), ggplot2::guides(colour = "none", fill = "none"))
  )
}

facet_maps <- function(layout, ncol, paired) {
  if (!paired) {
    facet_sections(layout, ncol)
  } else if (nrow(layout$frames) == 1) {
    ggplot2::facet_wrap("panel", ncol = ncol)
  } else {
    ggplot2::facet_grid(panel ~ sample, switch = "y")
  }
}
