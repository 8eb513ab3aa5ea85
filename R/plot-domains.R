#' Map the domains on the tissue
#'
#' Draws each section in its own panel, at its true aspect ratio and in the orientation of the
#' tissue image. Spots are as wide as their spacing at any size of figure.
#'
#' A numbered domain has the same colour in every plot, also after a subset. Named domains take
#' colours in the order of their levels. The first 30 colours stay apart under the three kinds of
#' colour blindness, but past a dozen domains `highlight` is the surer way to tell them apart.
#'
#' One section is drawn in its own coordinates, so further layers can use them. Of several, each is
#' scaled to fill its panel. Three-dimensional positions are seen along z.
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
#' @param raster Whether to draw the spots as pixels, which is quicker and keeps files small. The
#'   default does so past 100,000 points.
#' @param ncol The number of columns of panels.
#' @param coords,sample For an object, the positions and sections as [find_domains()] takes them.
#'   The default is those of the fit, or else the object's own.
#'
#' @returns A ggplot object. Its data has the columns `x`, `y`, `sample` and `domain`.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' plot_domains(fit)
#' plot_domains(fit, group = tissue$domain, highlight = 2) + ggplot2::ggtitle("Simulated layer")
plot_domains <- function(x, name = NULL, group = NULL, confidence = FALSE, highlight = NULL,
                         sections = NULL, image = FALSE, point_size = if (image) 0.6 else 1,
                         raster = NULL, ncol = NULL, coords = NULL, sample = NULL) {
  check_flag(confidence)
  check_map_style(image, point_size, raster)
  check_count(ncol, null = TRUE)
  result <- read_domains(x, name, group)
  positions <- domain_positions(x, result, coords, sample)
  layout <- tissue_layout(positions, sections)
  spots <- layout$spots
  spots$domain <- result$domain[spots$spot]

  check_known(highlight, levels(spots$domain), "domain")
  colours <- domain_colours(levels(spots$domain))
  colours <- colours[intersect(names(colours), highlight %||% spots$domain)]
  mapping <- ggplot2::aes(colour = .data$domain)
  if (confidence) {
    spots$confidence <- read_confidence(result)[spots$spot]
    mapping <- ggplot2::aes(colour = .data$domain, alpha = .data$confidence)
  }
  images <- if (image) read_images(x, positions$sample)
  tissue_plot(layout, spots, mapping, images, point_size, raster) +
    facet_sections(layout, ncol) +
    scale_domains(colours, if (is_string(group)) group else "Domain") +
    if (confidence) ggplot2::scale_alpha("Confidence", limits = c(0, 1), range = c(0.05, 1))
}

read_confidence <- function(result) {
  result$confidence %||% abort_cantons(
    c("These labels have no confidence to draw.", i = "Use {.code confidence = FALSE}."),
    "argument"
  )
}
