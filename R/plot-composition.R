#' Plot what domains are made of, and which of them touch
#'
#' A composition is drawn as stacked bars of shares, or as a grid that is coloured by enrichment.
#' Contacts are always drawn as such a grid, with a row for each domain's border. The numbers in a
#' grid are shares in percent, and its colours are strongest at a fourfold difference.
#'
#' @param x The result of [domain_composition()] or of [domain_contacts()].
#' @param type `"share"` for bars, or `"enrichment"` for a grid.
#' @param sections The sections to draw, each in a panel. By default a composition by section shows
#'   all, and contacts are averaged over the sections where both domains occur.
#' @param ncol The number of columns of panels.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 900, n_genes = 20, layout = "blobs", resolution = "cell")
#' composition <- domain_composition(tissue$counts, tissue$cell_type, group = tissue$domain)
#' plot(composition, "enrichment")
#' plot(domain_contacts(tissue$counts, group = tissue$domain, coords = tissue$coords))
plot.cantons_composition <- function(x, type = c("share", "enrichment"), sections = NULL,
                                     ncol = NULL, ...) {
  rlang::check_dots_empty()
  type <- match_choice(type)
  check_count(ncol, null = TRUE)
  check_known(c("domain", "cell_type", "share", "log2_enrichment"), names(x), "column")
  x <- as.data.frame(rows_to_draw(x, sections))
  panels <- if ("sample" %in% names(x)) ggplot2::facet_wrap("sample", ncol = ncol)
  if (type == "enrichment") {
    return(enrichment_grid(x, "cell_type", "Cell type") + panels)
  }
  colours <- domain_colours(levels(x$cell_type))
  ggplot2::ggplot(x, ggplot2::aes(.data$domain, .data$share, fill = .data$cell_type)) +
    ggplot2::geom_col(width = 0.8) +
    scale_x_domains(levels(x$domain)) +
    ggplot2::scale_y_continuous("Share of the domain", labels = as_percent, expand = c(0, 0)) +
    ggplot2::scale_fill_manual("Cell type", values = colours) +
    panels +
    theme_chart() +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}

#' @rdname plot.cantons_composition
#' @export
plot.cantons_contacts <- function(x, sections = NULL, ncol = NULL, ...) {
  rlang::check_dots_empty()
  check_count(ncol, null = TRUE)
  check_known(c("domain", "neighbour", "share", "log2_enrichment"), names(x), "column")
  x <- as.data.frame(rows_to_draw(x, sections))
  if (is.null(sections)) {
    means <- cbind(share = x$share, ratio = 2^x$log2_enrichment)
    x <- stats::aggregate(means, x[c("domain", "neighbour")], mean)
    x$log2_enrichment <- log2(x$ratio)
  }
  enrichment_grid(x, "neighbour", "Neighbour") +
    if (!is.null(sections)) ggplot2::facet_wrap("sample", ncol = ncol)
}

as_percent <- function(shares) paste0(signif(100 * shares, 6), "%")

# Domains down and the labels of `column` across.
enrichment_grid <- function(table, column, title) {
  across <- scale_x_domains(levels(table[[column]]))
  across$name <- title
  # Beyond this many columns the numbers would collide.
  numbered <- table[table$share >= 0.005 & nlevels(table[[column]]) <= 30, ]
  numbered$ink <- ifelse(abs(numbered$log2_enrichment) > 1.4, "white", "black")
  number <- ggplot2::aes(label = round(100 * .data$share), colour = I(.data$ink))
  ggplot2::ggplot(table, ggplot2::aes(.data[[column]], .data$domain)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$log2_enrichment), colour = "white") +
    ggplot2::geom_text(number, numbered, size = 3) +
    across +
    ggplot2::scale_y_discrete("Domain", limits = rev) +
    scale_two_sided("Enrichment\n(log2)", c(-2, 2), "fill") +
    ggplot2::coord_fixed(expand = FALSE) +
    theme_chart() +
    ggplot2::theme(panel.grid.major = ggplot2::element_blank())
}
