# Okabe and Ito's seven colours, then each time the colour farthest (CIEDE2000) from all earlier
# ones, from white and from the grey of unlabelled spots, under three kinds of colour blindness.
domain_palette <- c(
  "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#313800",
  "#52253F", "#0E20B4", "#745946", "#A6EEAB", "#545573", "#7A7FF7", "#C8A39E", "#F2D2FF",
  "#A6B16F", "#8A7B4D", "#A33E1D", "#9A5A6C", "#C22897", "#0E3D69", "#722A2E", "#97C3CA",
  "#A17CC4", "#E66D7F", "#2D685C", "#8FA5C3", "#EEC77F", "#66A24D"
)

unlabelled_colour <- "#D9D9D9"

# Domain "3" takes the third colour even where "1" and "2" are absent, so it survives a subset.
# Labels that are not numbers take the remaining colours in order.
domain_colours <- function(domains) {
  n_extra <- max(length(domains) - length(domain_palette), 0)
  palette <- c(domain_palette, grDevices::hcl.colors(n_extra, "Dark 3"))
  slot <- match(domains, seq_along(palette))
  slot[is.na(slot)] <- setdiff(seq_along(palette), slot)[seq_len(sum(is.na(slot)))]
  stats::setNames(palette[slot], domains)
}

scale_domains <- function(colours, title = "Domain") {
  ggplot2::scale_colour_manual(
    title,
    values = colours, breaks = names(colours), na.value = unlabelled_colour,
    guide = ggplot2::guide_legend(
      ncol = ceiling(length(colours) / 13), override.aes = list(size = 3, alpha = 1), order = 1
    )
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
