# The centre, width and height of a colour's pixels.
colour_box <- function(pixels, colour) {
  at <- which(pixels == colour, arr.ind = TRUE)
  list(
    x = mean(at[, "col"]), y = mean(at[, "row"]),
    width = diff(range(at[, "col"])), height = diff(range(at[, "row"]))
  )
}

no_legend <- ggplot2::theme(legend.position = "none")

test_that("the map keeps the aspect ratio and fills a grid, as points and as pixels", {
  fit <- fitted_tissue(200)$fit
  fit$coords <- as.matrix(expand.grid(x = 1:20, y = 1:10)) * 55 + 1e6
  group <- rep(1:2, each = 100)
  for (raster in c(FALSE, TRUE)) {
    pixels <- render_plot(plot_domains(fit, group = group, raster = raster) + no_legend, 600)
    low <- colour_box(pixels, domain_palette[[1]])
    expect_equal(low$width / low$height, 4, tolerance = 0.03)
    expect_gt(low$y, colour_box(pixels, domain_palette[[2]])$y)
    expect_gt(sum(pixels == domain_palette[[1]]) / low$width / low$height, 0.98)
  }
})

test_that("spots lie on the pixels of the image that they were measured on", {
  need_package("SpatialExperiment", "png")
  image <- array(1, c(40, 60, 3))
  image[1:20, 1:30, 2:3] <- 0
  path <- withr::local_tempfile(fileext = ".png")
  png::writePNG(image, path)
  coords <- as.matrix(expand.grid(pxl_col_in_fullres = 1:12, pxl_row_in_fullres = 1:8)) * 10 - 5
  object <- SpatialExperiment::SpatialExperiment(list(counts = diag(96)), spatialCoords = coords)
  object <- SpatialExperiment::addImg(object, path, 0.5, "sample01", "lowres")
  corner <- 2 - (coords[, 1] < 60 & coords[, 2] < 40)
  pixels <- render_plot(plot_domains(object, group = corner, image = TRUE) + no_legend)
  spots <- colour_box(pixels, domain_palette[[1]])
  red <- colour_box(pixels, "#FF0000")
  expect_lt(max(abs(spots$x - red$x), abs(spots$y - red$y)), 3)
  expect_lt(max(spots$x, spots$y), 150)
})

test_that("a Space Ranger section lies as Seurat draws it", {
  need_package("Seurat", "hdf5r")
  object <- Seurat::Load10X_Spatial(data_path("vendor", "squidpy_visium"))
  ours <- plot_domains(object, group = "orig.ident", image = TRUE)
  pixels <- utils::read.csv(
    data_path("vendor", "squidpy_visium", "spatial", "tissue_positions_list.csv"),
    header = FALSE, row.names = 1
  )[colnames(object), ]
  drawn <- ggplot2::layer_data(ours, 2)
  expect_equal(c(cor(drawn$x, pixels$V6), cor(drawn$y, pixels$V5)), c(1, -1))
  expect_draws(ours)
})

test_that("each section has a panel, in every container", {
  tissue <- fitted_tissue(100, n_sections = 3)
  expected <- plot_domains(tissue$fit)
  expect_equal(as.integer(ggplot2::layer_data(expected)$PANEL), as.integer(tissue$sample))
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    expect_equal(plot_domains(fit_quickly(object))$data, expected$data)
  }
  chosen <- levels(tissue$sample)[c(3, 1)]
  expect_equal(levels(plot_domains(tissue$fit, sections = chosen)$data$sample), chosen)
  expect_draws(expected)
})

test_that("labels can be drawn without a fit, at given positions", {
  tissue <- fitted_tissue(100, n_sections = 2)
  expect_equal(
    plot_domains(
      tissue$counts,
      group = tissue$fit$domain, coords = tissue$coords, sample = tissue$sample
    )$data,
    plot_domains(tissue$fit)$data
  )
  expect_error(plot_domains(tissue$fit, coords = tissue$coords), class = "cantons_error_coords")
})

test_that("a domain keeps its colour after a subset", {
  object <- fit_quickly(as_spe(simulate_tissue(200, 30, 3)))
  last <- object[, object$graphpca_domain == 3]
  last$graphpca_domain <- droplevels(last$graphpca_domain)
  expect_setequal(ggplot2::layer_data(plot_domains(last))$colour, domain_palette[[3]])
})

test_that("confidence fades spots, and a highlight greys the rest", {
  fit <- fitted_tissue()$fit
  drawn <- ggplot2::layer_data(plot_domains(fit, confidence = TRUE, highlight = 2))
  expect_equal(drawn$alpha, 0.05 + 0.95 * unname(fit$confidence))
  expect_equal(drawn$colour == unlabelled_colour, unname(fit$domain != 2))
})

test_that("wrong calls name the cause", {
  fit <- fitted_tissue()$fit
  expect_error(plot_domains(fit, image = TRUE), class = "cantons_error_no_image")
  expect_error(plot_domains(fit, highlight = 9), class = "cantons_error_unknown_name")
  expect_error(plot_domains(fit, sections = "x"), class = "cantons_error_unknown_name")
  expect_error(plot_domains(fit, group = fit$domain, confidence = TRUE), "confidence")
  expect_error(plot_domains(fit, raster = "yes"), "raster")
})

test_that("the user's colours go by name or in order", {
  fit <- fitted_tissue()$fit
  drawn <- \(colours) ggplot2::layer_data(plot_domains(fit, colours = colours))$colour
  expect_equal(drawn(c("red", "blue", "gold")), c("red", "blue", "gold")[fit$domain])
  expect_equal(drawn(c("2" = "red", "9" = "blue")), replace(domain_palette, 2, "red")[fit$domain])
  expect_error(drawn(c("red", "blue")), "2 colours for 3")
  expect_error(drawn(c("red", "blue", "tumour")), "tumour")
  expect_error(drawn(c(tumour = "red")), class = "cantons_error_unknown_name")
})

test_that("domains beside an annotation take its colours", {
  tissue <- fitted_tissue(n_sections = 2)
  annotation <- c("stroma", "tumour", "fat")[tissue$fit$domain]
  plot <- plot_domains(tissue$fit, annotation = annotation, colours = c(fat = "gold"))
  beside <- ggplot2::layer_data(plot, 1)
  expect_equal(ggplot2::layer_data(plot, 2)$colour, beside$fill)
  expect_equal(beside$fill == "gold", annotation == "fat")
  expect_equal(nlevels(beside$PANEL), 4)
  expect_draws(plot_domains(tissue$fit, annotation = annotation, label = TRUE, outline = TRUE))
})
