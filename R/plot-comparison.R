#' Plot a comparison between conditions
#'
#' Shares are drawn with a point for each subject and a bar at the mean. Lines join the points of a
#' subject that occurs under several conditions. Genes are drawn as a volcano plot for each domain,
#' with those whose `p_adjusted` is below 0.05 in colour.
#'
#' @param x The result of [compare_domains()].
#' @param type Which of its tables to draw.
#' @param n How many of the significant genes to name in each panel.
#' @param ncol The number of columns of panels.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examplesIf rlang::is_installed(c("edgeR", "limma"))
#' tissue <- simulate_tissue(n_spots = 200, n_genes = 60, layout = "blobs", n_sections = 6)
#' condition <- setNames(rep(c("control", "treated"), 3), levels(tissue$sample))
#' comparison <- compare_domains(
#'   tissue$counts, condition,
#'   group = tissue$domain, sample = tissue$sample
#' )
#' plot(comparison, "genes")
plot.cantons_comparison <- function(x, type = c("shares", "genes"), n = 5, ncol = NULL, ...) {
  rlang::check_dots_empty()
  type <- match_choice(type)
  check_count(n, min = 0)
  check_count(ncol, null = TRUE)
  switch(type,
    shares = shares_plot(attr(x, "subjects"), rows_to_draw(x$shares), ncol),
    genes = gene_contrast_plot(rows_to_draw(x$genes), n, ncol)
  )
}

shares_plot <- function(subjects, tests, ncol) {
  subjects <- subjects[subjects$domain %in% tests$domain, ]
  conditions <- levels(subjects$condition)
  # A subject keeps its place beside the others under every condition, so its line stays straight.
  offset <- 0.3 * ((as.integer(subjects$subject) * 0.618) %% 1 - 0.5)
  subjects$x <- as.integer(subjects$condition) + offset
  means <- stats::aggregate(subjects["share"], subjects[c("domain", "condition")], mean)
  means$x <- as.integer(means$condition)
  paired <- subjects[stats::ave(subjects$x, subjects$subject, subjects$domain, FUN = length) > 1, ]
  p_values <- tapply(as.character(signif(tests$p_adjusted, 2)), tests$domain, toString)
  titles <- \(panels) list(paste0(panels$domain, "\nadjusted p = ", p_values[paste(panels$domain)]))
  ggplot2::ggplot(subjects, ggplot2::aes(.data$x, .data$share)) +
    ggplot2::geom_line(ggplot2::aes(group = .data$subject), paired, colour = "grey75") +
    ggplot2::geom_segment(ggplot2::aes(x = .data$x - 0.3, xend = .data$x + 0.3), means) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$condition), size = 2) +
    ggplot2::facet_wrap("domain", scales = "free_y", ncol = ncol, labeller = titles) +
    ggplot2::scale_x_continuous(NULL, breaks = seq_along(conditions), labels = conditions) +
    ggplot2::scale_y_continuous("Share of the tissue", labels = as_percent, limits = c(0, NA)) +
    ggplot2::scale_colour_manual(values = domain_colours(conditions), guide = "none") +
    theme_chart()
}

gene_contrast_plot <- function(genes, n, ncol) {
  genes <- genes[order(genes$p_value), ]
  significant <- genes$p_adjusted < 0.05
  genes$change <- ifelse(significant, ifelse(genes$effect > 0, "higher", "lower"), "none")
  place <- stats::ave(genes$effect, genes$domain, genes$contrast, FUN = seq_along)
  contrasts <- unique(genes$contrast)
  colours <- c(lower = domain_palette[[1]], none = "grey70", higher = domain_palette[[6]])
  genes$title <- gene_titles(genes$gene, table_symbols(genes))
  ggplot2::ggplot(genes, ggplot2::aes(.data$effect, -log10(pmax(.data$p_value, 1e-300)))) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$change), size = 1) +
    margin_names(genes, which(significant & place <= n), "effect") +
    ggplot2::facet_wrap(c("domain", if (length(contrasts) > 1) "contrast"), ncol = ncol) +
    ggplot2::scale_colour_manual(values = colours, guide = "none") +
    ggplot2::labs(
      x = toString(c("log2 fold change", contrasts[length(contrasts) == 1])), y = "-log10 p-value"
    ) +
    theme_chart()
}
