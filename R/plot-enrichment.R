#' Plot the gene sets that the domains are enriched in
#'
#' Shows each domain's best gene sets, with a dot in every domain where the set is enriched. A dot's
#' area is the number of the domain's markers in the set.
#'
#' @param x The result of [enrich_domains()].
#' @param n How many sets to take from each domain. The default shows about 30 in all.
#' @param max_p_adjusted The largest adjusted p-value to show.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 100, n_domains = 3)
#' markers <- domain_markers(tissue$counts, group = tissue$domain)
#' pathways <- stats::setNames(tissue$markers, c("outer", "middle", "inner"))
#' plot(enrich_domains(markers, pathways))
plot.cantons_enrichment <- function(x, n = NULL, max_p_adjusted = 0.05, ...) {
  rlang::check_dots_empty()
  check_table(x, c("domain", "term", "overlap", "p_value", "p_adjusted"))
  check_count(n, null = TRUE)
  check_number(max_p_adjusted, 0, 1)
  enriched <- as.data.frame(x)[x$p_adjusted <= max_p_adjusted, ]
  if (nrow(enriched) == 0) {
    abort_cantons(
      c(
        "No gene set has an adjusted p-value of {max_p_adjusted} or less.",
        i = "Use {.code max_p_adjusted = 1} to see the best ones anyway."
      ),
      "no_enrichment"
    )
  }
  enriched <- enriched[order(enriched$domain, enriched$p_value), ]
  best <- split(enriched$term, enriched$domain, drop = TRUE)
  terms <- unique(unlist(lapply(best, utils::head, n %||% max(30 %/% length(best), 1))))
  enriched <- enriched[enriched$term %in% terms, ]
  enriched$term <- factor(enriched$term, rev(terms))
  enriched$evidence <- -log10(pmax(enriched$p_adjusted, 1e-300))

  ggplot2::ggplot(enriched, ggplot2::aes(.data$domain, .data$term)) +
    ggplot2::geom_point(ggplot2::aes(size = .data$overlap, colour = .data$evidence)) +
    scale_x_domains(names(best)) +
    ggplot2::scale_y_discrete(NULL, labels = function(terms) cli::ansi_strtrim(terms, 55)) +
    ggplot2::scale_size_area("Markers", max_size = 5) +
    ggplot2::scale_colour_viridis_c(
      "-log10\nadjusted p",
      option = "mako", direction = -1, end = 0.8
    ) +
    theme_chart()
}
