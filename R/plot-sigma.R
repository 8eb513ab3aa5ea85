#' @export
plot.cantons_sigma <- function(x, ...) {
  ggplot2::ggplot(x$grid, ggplot2::aes(.data$sigma, .data$communities)) +
    ggplot2::geom_line(colour = "grey60") +
    ggplot2::geom_point(colour = "grey40") +
    ggplot2::geom_point(data = x$grid[x$grid$sigma == x$sigma, ], colour = "#D55E00", size = 4) +
    ggplot2::scale_x_continuous("Sigma", breaks = x$grid$sigma) +
    ggplot2::scale_y_log10("Louvain communities") +
    ggplot2::labs(subtitle = paste("Chosen:", format(x$sigma))) +
    theme_chart()
}
