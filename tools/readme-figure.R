# Draws the README's figure. Run it from the root of the checkout, with cantons installed and
# CANTONS_DATA naming the folder of public sections (see inst/benchmarks/README.md).

source("inst/benchmarks/setup.R")

draw_section <- function(section, matrix, n_domains, title, platform) {
  section <- read_section(section, matrix)
  fit <- if (matrix == "celltype") {
    # Each cell has a one in the row of its type.
    types <- rownames(section$counts)[section$counts@i + 1]
    find_domains(NULL, n_domains, coords = section$coords, cell_types = types)
  } else {
    find_domains(section$counts, n_domains, coords = section$coords)
  }
  cells <- format(nrow(section$coords), big.mark = ",")
  subtitle <- sprintf("%s, %s cells, %d domains", platform, cells, nlevels(fit$domain))
  plot_domains(fit, raster = TRUE, point_size = 1.4) +
    ggplot2::labs(title = title, subtitle = subtitle) +
    ggplot2::theme(
      legend.position = "none", plot.title = ggplot2::element_text(face = "bold", hjust = 0.5),
      plot.subtitle = ggplot2::element_text(size = 9, hjust = 0.5)
    )
}

plots <- list(
  draw_section("starmapplus_well11", "celltype", 30, "Mouse brain", "STARmap PLUS"),
  draw_section("xenium_idc", "counts", 5, "Breast tumour", "Xenium"),
  draw_section("spleen_balbc1", "celltype", 4, "Mouse spleen", "CODEX")
)

# Panels as wide as their tissue is for one height.
shapes <- vapply(plots, \(plot) diff(range(plot$data$x)) / diff(range(plot$data$y)), numeric(1))
height <- 2.8
widths <- shapes * height + 0.2
withr::with_png(
  "man/figures/tissues.png",
  width = sum(widths), height = height + 0.6, units = "in", res = 150,
  {
    grid::pushViewport(grid::viewport(layout = grid::grid.layout(1, 3, widths)))
    for (i in seq_along(plots)) print(plots[[i]], vp = grid::viewport(layout.pos.col = i))
  }
)
