# The scales and the theme that the figures share.

# Domains that are not `shown` are grey, and have no key.
scale_domains <- function(colours, title = "Domain", aesthetics = "colour",
                          shown = names(colours)) {
  values <- replace(colours, !names(colours) %in% shown, unlabelled_colour)
  colours <- colours[names(colours) %in% shown]
  guide <- ggplot2::guide_legend(
    ncol = ceiling(length(colours) / 20), override.aes = list(size = 3, alpha = 1),
    order = 1 + (aesthetics == "colour"),
    theme = ggplot2::theme(
      legend.key.height = grid::unit(if (length(colours) > 6) 0.85 else 1.2, "lines")
    )
  )
  ggplot2::scale_colour_manual(
    title,
    values = values, breaks = names(colours), na.value = unlabelled_colour,
    aesthetics = aesthetics, labels = \(names) cli::ansi_strtrim(names, 40),
    # A longer legend would leave no room for the map.
    guide = if (length(colours) <= 100) guide else "none"
  )
}

# Blue through white at zero to red.
scale_signed <- function(title, aesthetics = "colour") {
  ggplot2::scale_colour_gradient2(
    title,
    low = "#2166AC", mid = "#F0F0F0", high = "#B2182B", na.value = unlabelled_colour,
    aesthetics = aesthetics
  )
}

theme_chart <- function() {
  ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_blank()
    )
}

# Names longer than a number are slanted so that they don't collide.
scale_x_domains <- function(domains) {
  angle <- if (max(nchar(domains)) > 3) 45 else 0
  ggplot2::scale_x_discrete("Domain", guide = ggplot2::guide_axis(angle = angle))
}

# The greatest of 1, 2 and 5 times a power of ten that is no more than `most`.
round_down <- function(most) {
  power <- 10^floor(log10(pmax(most, .Machine$double.xmin)))
  power * c(1, 2, 5)[findInterval(most / power, c(2, 5)) + 1]
}

# The `title` of each `named` point, in columns beyond all the points, where it can cover none. `x`
# is the column that has their places.
margin_names <- function(points, named, x) {
  span <- range(0, points[[x]], finite = TRUE)
  points <- points[named, ]
  width <- max(diff(span), 1e-6)
  # Room for the longest name, where the points are about 14 letters wide.
  room <- width * min(max(nchar(points$title), 0) + 1, 19) / 14
  lapply(split(points, points[[x]] >= 0), function(side) {
    right <- side[[x]][[1]] >= 0
    edge <- if (right) span[[2]] + 0.1 * width else span[[1]] - 0.1 * width
    list(
      ggrepel::geom_text_repel(
        ggplot2::aes(label = .data$title), side,
        nudge_x = edge - side[[x]], direction = "y", hjust = 1 - right,
        xlim = if (right) c(edge, Inf) else c(-Inf, edge), size = 2.6, fontface = "italic",
        min.segment.length = 0, segment.size = 0.2, segment.colour = "grey50", box.padding = 0.15,
        max.overlaps = Inf, seed = 1
      ),
      ggplot2::expand_limits(x = edge + if (right) room else -room)
    )
  })
}
