#' Plot genes along a distance or a pseudotime
#'
#' Draws each gene's mean in each bin of spots, and the spline that is fitted to those. Differences
#' in level between sections are removed. A dashed line marks zero, which is the border for the
#' result of [border_distance()].
#'
#' @param x The result of [gradient_genes()], or some of its rows.
#' @param features The genes to draw. The default is the first `n` rows.
#' @param n How many genes to draw.
#' @param ncol The number of columns of panels.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 1500, n_genes = 60, n_domains = 2, layout = "follicles")
#' distance <- border_distance(tissue$counts, 2, group = tissue$domain, coords = tissue$coords)
#' genes <- gradient_genes(tissue$counts, distance, coords = tissue$coords)
#' plot(subset(genes, effect < 0), n = 4) + ggplot2::xlab("Distance to a follicle")
plot.cantons_gradient <- function(x, features = NULL, n = 6, ncol = NULL, ...) {
  rlang::check_dots_empty()
  check_count(n)
  check_count(ncol, null = TRUE)
  curves <- attr(x, "curves")
  features <- unique(features %||% utils::head(rows_to_draw(x)$gene, n))
  if (!is.character(features) || length(features) == 0) {
    abort_argument(features, "features", "one or more names of genes")
  }
  symbols <- table_symbols(x)
  features <- unique(find_features(features, rownames(curves$means), symbols))
  gather <- function(points) {
    titled <- \(gene) factor(gene, features, gene_titles(features, symbols))
    rows <- lapply(features, \(gene) data.frame(gene = titled(gene), points(gene)))
    do.call(rbind, rows)
  }
  means <- gather(\(gene) list(x = curves$along, y = curves$means[gene, ]))
  lines <- gather(\(gene) stats::spline(curves$along, curves$fitted[gene, ], 200, "natural"))
  crosses_zero <- prod(range(curves$along)) < 0
  ggplot2::ggplot(means, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_vline(xintercept = 0[crosses_zero], linetype = "dashed", colour = "grey50") +
    ggplot2::geom_point(colour = "grey40", size = 1) +
    ggplot2::geom_line(data = lines, colour = domain_palette[[1]], linewidth = 0.8) +
    ggplot2::facet_wrap("gene", scales = "free_y", ncol = ncol) +
    ggplot2::labs(
      x = if (crosses_zero) "Distance" else "Distance or pseudotime",
      y = if (curves$are_counts) "log2 counts per 10,000" else "Mean value"
    ) +
    theme_chart()
}
