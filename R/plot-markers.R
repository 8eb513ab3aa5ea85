#' Plot the markers of the domains
#'
#' The dot plot and the heat map show each domain's top markers in every domain. Colour is a gene's
#' log mean expression in the domain, standardised over domains, and a dot's area is the share of
#' spots where it is detected, up to the largest share. Where some genes are far sparser than
#' others, the area is the share's square root. The volcano plot has a panel for each domain, with
#' its top markers named beside the points. Where the test compared spots within their sections,
#' means and shares are adjusted for section too, and a caption says so.
#'
#' @param x The result of [domain_markers()], or anything that it takes.
#' @param type The kind of plot.
#' @param n How many markers to show, or to name, for each domain.
#' @param features The genes to show or name, by id or symbol, in place of the top markers.
#' @param max_p_adjusted In the volcano plot, markers with a larger adjusted p-value are grey.
#' @param symbols Gene symbols to show, as [domain_markers()] takes them. The default is those that
#'   it found.
#' @param ... Passed to [domain_markers()], where `x` is not its result.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' markers <- domain_markers(tissue$counts, group = tissue$domain)
#' plot_markers(markers)
#' plot_markers(markers, "heatmap", n = 8)
#' plot_markers(markers, "volcano")
plot_markers <- function(x, type = c("dot", "heatmap", "volcano"), n = 3, features = NULL,
                         max_p_adjusted = 0.05, ..., symbols = NULL) {
  type <- match_choice(type)
  check_count(n)
  check_number(max_p_adjusted, 0, 1)
  is_table <- is.data.frame(x) && "gene" %in% names(x)
  markers <- if (is_table) x else domain_markers(x, ..., symbols = symbols)
  check_table(markers, c("domain", "gene", "log2_fc", "p_adjusted"), arg = "x")
  top <- top_markers(markers, n)
  if (length(features) == 0 && nrow(if (type == "volcano") markers else top) == 0) {
    abort_cantons(
      c("There are no markers to draw.", i = "Lower {.arg min_pct} or {.arg min_logfc}."),
      "no_markers"
    )
  }
  profiles <- attr(markers, "profiles")
  genes <- unique(c(rownames(profiles$mean), as.character(markers$gene)))
  symbols <- if (is_table && !is.null(symbols)) given_symbols(symbols, genes)
  symbols <- symbols %||% c(table_symbols(markers), profiles$symbols)
  check_known(features, c(genes, symbols), "gene")
  features <- if (!is.null(features)) symbol_features(as.character(features), genes, symbols)
  plot <- if (type == "volcano") {
    check_known(features, markers$gene, "marker")
    named <- if (is.null(features)) top$row else which(markers$gene %in% features)
    markers$title <- gene_titles(markers$gene, symbols)
    volcano_plot(markers, named, max_p_adjusted)
  } else {
    table <- profile_table(markers, unique(features %||% top$gene))
    levels(table$gene) <- make.unique(gene_titles(levels(table$gene), symbols))
    profile_plot(table, type)
  }
  plot + sections_caption(profiles$n_sections)
}

sections_caption <- function(n_sections) {
  if (isTRUE(n_sections > 1)) {
    ggplot2::labs(caption = paste("Compared within", n_sections, "sections"))
  }
}

#' @rdname plot_markers
#' @export
plot.cantons_markers <- function(x, type = c("dot", "heatmap", "volcano"), ...) {
  plot_markers(x, type, ...)
}

profile_table <- function(markers, genes) {
  profiles <- attr(markers, "profiles") %||% abort_cantons(
    c(
      "{.arg x} has lost the domains' mean expression, as a table read from a file has.",
      i = "Use the result of {.fn domain_markers}, or {.code type = \"volcano\"}."
    ),
    "argument"
  )
  check_known(genes, rownames(profiles$mean), "gene")
  standardised <- t(scale(t(profiles$mean[genes, , drop = FALSE])))
  table <- expand.grid(gene = genes, domain = colnames(profiles$mean))
  table$expression <- replace(c(standardised), is.na(standardised), 0)
  table$share <- c(profiles$share[genes, ])
  table
}

profile_plot <- function(table, type) {
  marks <- if (type == "dot") {
    list(
      ggplot2::geom_point(ggplot2::aes(size = .data$share), shape = 21, stroke = 0.2),
      scale_shares(table)
    )
  } else {
    list(ggplot2::geom_tile(), ggplot2::coord_cartesian(expand = FALSE))
  }
  gene_text <- ggplot2::element_text(face = "italic", size = min(9, 450 / nlevels(table$gene)))
  ggplot2::ggplot(table, ggplot2::aes(.data$domain, .data$gene, fill = .data$expression)) +
    marks +
    scale_signed("Scaled\nexpression", "fill") +
    scale_x_domains(levels(table$domain)) +
    ggplot2::scale_y_discrete(NULL, limits = rev) +
    theme_chart() +
    ggplot2::theme(axis.text.y = gene_text)
}

# The largest dot is the largest share. Where some genes are far sparser than others, areas go by
# the square root of the share.
scale_shares <- function(table) {
  peaks <- tapply(table$share, table$gene, max, na.rm = TRUE)
  most <- max(peaks, .Machine$double.eps)
  uneven <- any(peaks > 0 & peaks < most / 6)
  ggplot2::scale_size_area(
    "Share of\nspots",
    limits = c(0, most), transform = if (uneven) "sqrt" else "identity",
    breaks = if (uneven) round_down(most / c(50, 10, 3, 1)) else pretty(c(0, most), 4)[-1],
    labels = \(shares) paste0(signif(100 * shares, 3), "%"),
    max_size = min(6, 220 / nlevels(table$gene), 110 / nlevels(table$domain))
  )
}

volcano_plot <- function(markers, named, max_p_adjusted) {
  points <- as.data.frame(markers)
  # A p-value can underflow to zero, which has no logarithm.
  points$evidence <- -log10(pmax(points$p_adjusted, 1e-300))
  change <- ifelse(points$log2_fc > 0, "Higher", "Lower")
  points$change <- replace(change, points$p_adjusted > max_p_adjusted, "Not significant")
  ggplot2::ggplot(points, ggplot2::aes(.data$log2_fc, .data$evidence)) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$change), size = 0.8) +
    margin_names(points, named, "log2_fc") +
    ggplot2::facet_wrap("domain", scales = "free_y") +
    ggplot2::scale_y_continuous(limits = c(0, NA), expand = ggplot2::expansion(c(0.03, 0.15))) +
    ggplot2::scale_colour_manual(
      NULL,
      values = c(Higher = "#B2182B", Lower = "#2166AC", `Not significant` = "grey70"),
      guide = ggplot2::guide_legend(override.aes = list(size = 3))
    ) +
    ggplot2::labs(x = "log2 fold change", y = "-log10 adjusted p-value") +
    theme_chart() +
    ggplot2::theme(legend.position = "bottom")
}
