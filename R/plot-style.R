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
