#' Plot a trajectory
#'
#' Without `features`, draws arrows on the tissue that point from low pseudotime to high. Each shows
#' the slope of a plane fitted to the pseudotimes in one square of a grid, and is shorter where the
#' plane explains less of them. With `features`, draws their log-normalised expression along each
#' lineage, as means in bins of equally many spots, with 95% confidence bands.
#'
#' @inheritParams plot_domains
#' @param x The result of [domain_trajectory()].
#' @param features The genes to follow along pseudotime.
#' @param data The object or count matrix that the trajectory came from. It is needed for
#'   `features` and for `image`.
#' @param colour What the spots' colour shows.
#' @param n_bins The number of squares across the tissue, or of bins along pseudotime. The
#'   default is 12, and fewer squares where there are several sections.
#' @param assay,layer Where in `data` the counts are.
#' @param ... Not used.
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' trajectory <- domain_trajectory(fit, start = 1)
#' plot(trajectory, n_bins = 6)
#' plot(trajectory, features = c("gene1", "gene2"), data = tissue$counts)
plot.cantons_trajectory <- function(x, features = NULL, data = NULL,
                                    colour = c("domain", "pseudotime"), n_bins = NULL,
                                    sections = NULL, image = FALSE,
                                    point_size = if (image) 0.6 else 1, raster = NULL, ncol = NULL,
                                    assay = NULL, layer = NULL, ...) {
  rlang::check_dots_empty()
  colour <- match_choice(colour)
  check_count(n_bins, min = 2, max = 1000, null = TRUE)
  check_map_style(image, point_size, raster)
  check_count(ncol, null = TRUE)
  if (is.null(data) && (image || !is.null(features))) {
    abort_cantons("{.arg data} must be the object or counts behind the trajectory.", "no_data")
  }
  if (!is.null(features)) {
    input <- read_expression(data, NULL, assay, layer, saved = x$reading)
    spots <- match_spots(input_spots(input, "`data`"), vector_spots(x$pseudotime, "x"))
    spots <- spots[input$fitted]
    values <- feature_values(input, features)
    rownames(values) <- gene_titles(rownames(values), read_symbols(data, input$modality))
    trends <- expression_trends(x, spots, values, n_bins %||% 12)
    return(trend_plot(trends, ncol))
  }

  layout <- tissue_layout(x$positions, sections)
  spots <- layout$spots
  spots$domain <- x$domain[spots$spot]
  spots$pseudotime <- unname(x$pseudotime[spots$spot])
  # Panels shrink as they multiply, so they get fewer and finer arrows.
  size <- 1 / sqrt(ceiling(sqrt(nlevels(spots$sample))))
  arrows <- pseudotime_arrows(spots[!is.na(spots$pseudotime), ], n_bins %||% ceiling(12 * size))
  images <- if (image) read_images(data, x$positions$sample)
  tissue_plot(layout, spots, ggplot2::aes(colour = .data[[colour]]), images, point_size, raster) +
    arrow_layers(arrows, size) +
    facet_sections(layout, ncol) +
    switch(colour,
      domain = scale_domains(x$colours %||% domain_colours(spots$domain)),
      pseudotime = ggplot2::scale_colour_viridis_c("Pseudotime", na.value = unlabelled_colour)
    )
}

pseudotime_arrows <- function(spots, n_bins) {
  if (nrow(spots) == 0) {
    return(NULL)
  }
  # A square is wide enough to hold the spots for a plane.
  side <- max(diff(range(spots$x)) / n_bins, diff(range(spots$y)) / n_bins, 3 * spots$diameter)
  bin <- function(position) as.integer((position - min(position)) / side)
  square <- (as.integer(spots$sample) * (n_bins + 1) + bin(spots$x)) * (n_bins + 1) + bin(spots$y)
  squares <- Filter(function(rows) length(rows) >= 5, split(seq_along(square), as.integer(square)))
  arrows <- vapply(squares, function(rows) {
    square_arrow(cbind(spots$x[rows], spots$y[rows]), spots$pseudotime[rows], 0.8 * side)
  }, c(x = 0, y = 0, xend = 0, yend = 0))
  arrows <- data.frame(t(arrows), sample = spots$sample[vapply(squares, `[[`, integer(1), 1)])
  stats::na.omit(arrows)
}

square_arrow <- function(positions, pseudotime, longest) {
  centre <- colMeans(positions)
  pseudotime <- pseudotime - mean(pseudotime)
  plane <- stats::lm.fit(sweep(positions, 2, centre), pseudotime)
  slope <- replace(plane$coefficients, is.na(plane$coefficients), 0)
  correlation <- sqrt(sum(plane$fitted.values^2) / sum(pseudotime^2))
  half <- slope / sqrt(sum(slope^2)) * correlation * longest / 2
  c(centre - half, centre + half)
}

# Black on a white outline shows on any colour.
arrow_layers <- function(arrows, size) {
  if (NROW(arrows) == 0) {
    return(NULL)
  }
  draw <- function(colour, linewidth) {
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend), arrows,
      colour = colour, linewidth = linewidth * size, lineend = "round",
      arrow = grid::arrow(angle = 25, length = grid::unit(1.8 * size, "mm"))
    )
  }
  list(draw("white", 1.1), draw("black", 0.5))
}

# `values` is features x spots, and `spots` says which of the trajectory's spots those are.
expression_trends <- function(trajectory, spots, values, n_bins) {
  trends <- lapply(names(trajectory$lineages), function(lineage) {
    pseudotime <- unname(trajectory$lineage_pseudotime[spots, lineage])
    members <- order(pseudotime, na.last = NA)
    bin <- ceiling(seq_along(members) / length(members) * min(n_bins, length(members) %/% 2))
    sizes <- tabulate(bin)
    bin_means <- function(values) rowsum(values, bin) / sizes
    expression <- t(values[, members, drop = FALSE])
    means <- bin_means(expression)
    variances <- bin_means((expression - means[bin, , drop = FALSE])^2)
    data.frame(
      lineage = factor(lineage, names(trajectory$lineages)),
      feature = factor(rownames(values), rownames(values))[c(col(means))],
      pseudotime = c(bin_means(pseudotime[members])), expression = c(means),
      margin = stats::qt(0.975, sizes - 1) * sqrt(c(variances) / (sizes - 1))
    )
  })
  do.call(rbind, trends)
}

trend_plot <- function(trends, ncol) {
  band <- ggplot2::aes(
    ymin = .data$expression - .data$margin, ymax = .data$expression + .data$margin,
    fill = .data$lineage
  )
  ggplot2::ggplot(trends, ggplot2::aes(.data$pseudotime, .data$expression)) +
    ggplot2::geom_ribbon(band, alpha = 0.25) +
    ggplot2::geom_line(ggplot2::aes(colour = .data$lineage)) +
    ggplot2::facet_wrap("feature", scales = "free_y", ncol = ncol) +
    ggplot2::scale_colour_manual(
      NULL,
      values = domain_colours(levels(trends$lineage)), aesthetics = c("colour", "fill"),
      guide = if (nlevels(trends$lineage) > 1) "legend" else "none"
    ) +
    ggplot2::labs(x = "Pseudotime", y = "Log-normalised expression") +
    theme_chart()
}
