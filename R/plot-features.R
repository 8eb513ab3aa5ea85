#' Map genes, components or pseudotime on the tissue
#'
#' Draws one panel for each feature and section, laid out as [plot_domains()] does. Genes are
#' log-normalised on the fly. With `denoise`, each gene's raw values are drawn beside its denoised
#' ones.
#'
#' Panels share one legend. So where there are several features, each is by default shown relative
#' to its own range, which is the same in every section, raw and denoised.
#'
#' @inheritParams plot_domains
#' @inheritParams domain_markers
#' @param x A Seurat object or SpatialExperiment, a list of them, or a `cantons_fit`. Genes need
#'   `data` beside a fit.
#' @param features What to draw: ids or symbols of genes, names of numeric metadata columns, the
#'   result of [domain_trajectory()], or a numeric vector with one value per spot.
#' @param components In place of `features`, the numbers of the embedding's components to draw.
#' @param denoise `"none"`, or a method of [denoise()].
#' @param relative Whether to scale each feature to its own range. Values that have both signs keep
#'   their zero. The default does so for several features.
#' @param clip The share of the most extreme values, at each end, that take the end's colour, so
#'   that a few outliers don't wash out the rest.
#' @param outline `TRUE` to draw the outlines of the domains over the values, or the domains to
#'   outline.
#' @param group Labels to outline in place of the domains, as [plot_domains()] takes them.
#'
#' @returns A ggplot object. Its data has the columns `x`, `y`, `sample`, `feature`, `value` and
#'   `shade`, which is the value after clipping and scaling.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' plot_features(fit, tissue$markers[[1]][1:2], denoise = "low_rank", data = tissue$counts)
#' plot_features(fit, components = 1:2, outline = TRUE)
#' plot_features(fit, domain_trajectory(fit, start = 1))
plot_features <- function(x, features = NULL, name = NULL, components = NULL,
                          denoise = c("none", "low_rank", "pseudo", "impute"), data = NULL,
                          assay = NULL, layer = NULL, relative = NULL, clip = 0.01, sections = NULL,
                          image = FALSE, point_size = if (image) 0.6 else 1, raster = NULL,
                          ncol = NULL, coords = NULL, sample = NULL, outline = FALSE,
                          group = NULL, zoom = NULL, same_scale = FALSE, scale_bar = FALSE,
                          microns = NULL, symbols = NULL) {
  denoise <- match_choice(denoise)
  check_number(clip, 0, 0.4)
  check_map_style(image, point_size, raster)
  check_count(ncol, null = TRUE)
  check_scale_bar(scale_bar, microns)
  if ((length(features) == 0) == (length(components) == 0)) {
    abort_cantons("Give either {.arg features} or {.arg components}.", "argument")
  }
  if (denoise != "none" && !is.character(features)) {
    abort_cantons("{.arg denoise} needs {.arg features} to be names of genes.", "argument")
  }
  result <- find_result(x, name, required = denoise != "none" || !is.null(components))
  positions <- domain_positions(x, result, coords, sample)
  layout <- tissue_layout(positions, sections, zoom, same_scale)
  outlines <- if (!isFALSE(outline)) chosen_outlines(layout, read_domains(x, name, group), outline)
  values <- if (is.character(features)) {
    input <- read_expression(x, result, assay, layer, data, keep = features)
    named_values(input, features, denoise, symbols)
  } else if (is.null(components)) {
    given_values(features, result)
  } else {
    component_values(result, components)
  }
  relative <- relative %||% (length(values) > 1)
  check_flag(relative)

  spots <- feature_spots(layout$spots, values, clip, relative)
  mapping <- ggplot2::aes(colour = .data$shade)
  images <- if (image) read_images(data %||% x, positions$sample)
  tissue_plot(layout, spots, mapping, images, point_size, raster) +
    outlines +
    scale_bar_layers(layout, scale_bar, microns) +
    facet_features(spots, ncol) +
    scale_feature(spots$shade, if (relative) "Relative\nvalue" else "Value")
}

chosen_outlines <- function(layout, result, outline) {
  if (!is_label_vector(outline) || anyNA(outline)) {
    abort_argument(outline, "outline", "TRUE, FALSE or some domains")
  }
  shown <- if (isTRUE(outline)) levels(result$domain) else outline
  check_known(shown, levels(result$domain), "domain")
  layout$spots$domain <- result$domain[layout$spots$spot]
  outline_layers(domain_outlines(layout$spots, shown))
}

# The three functions below give a named list with a spots x versions matrix for each feature. The
# versions of a gene are its raw and its denoised values.

named_values <- function(input, features, denoise, symbols) {
  symbols <- read_symbols(input$source, input$modality, symbols)
  columns <- if (denoise == "none") numeric_columns(input$source)
  check_known(features, c(input$modality$features, columns, symbols), "feature")
  features <- unique(symbol_features(features, c(input$modality$features, columns), symbols))
  genes <- intersect(features, input$modality$features)
  raw <- if (length(genes) > 0) feature_values(input, genes)
  denoised <- if (denoise != "none") denoised_values(input, genes, denoise)
  rows <- match(seq_len(input$result$n_input), input$spots)
  names(features) <- make.unique(gene_titles(features, symbols))
  lapply(features, function(feature) {
    versions <- if (feature %in% genes) {
      cbind(raw = raw[feature, ], denoised = denoised[feature, ])
    } else {
      cbind(read_column(input$source, feature)[input$fitted])
    }
    versions[rows, , drop = FALSE]
  })
}

given_values <- function(features, result) {
  is_trajectory <- inherits(features, "cantons_trajectory")
  values <- if (is_trajectory) features$pseudotime else features
  if (!is.numeric(values) || !is.null(dim(values))) {
    abort_argument(features, "features", "names, a trajectory or a number for each spot")
  }
  spots <- match_spots(input_spots(result), vector_spots(values, "features"))
  stats::setNames(list(cbind(values[spots])), if (is_trajectory) "Pseudotime" else "Value")
}

component_values <- function(result, components) {
  check_embedded(result)
  embedding <- result$embedding
  for (component in components) {
    check_count(component, max = ncol(embedding), arg = "components")
  }
  names(components) <- paste("Component", components)
  lapply(components[!duplicated(components)], function(k) embedding[, k, drop = FALSE])
}

feature_spots <- function(spots, values, clip, relative) {
  values <- lapply(values, take_rows, spots$spot)
  shades <- lapply(values, shade_values, clip, relative)
  versions <- if (ncol(values[[1]]) > 1) paste0(", ", colnames(values[[1]])) else ""
  panels <- paste0(rep(names(values), each = length(versions)), versions)
  list2DF(c(
    vctrs::vec_rep(spots, length(panels)),
    list(
      feature = vctrs::vec_rep_each(factor(panels, panels), nrow(spots)),
      value = unlist(values, use.names = FALSE), shade = unlist(shades, use.names = FALSE)
    )
  ))
}

shade_values <- function(versions, clip, relative) {
  versions[!is.finite(versions)] <- NA
  # Denoising may dip below zero, which does not make a gene a signed quantity.
  signed <- any(versions[, 1] < 0, na.rm = TRUE)
  limits <- stats::quantile(versions, c(clip, 1 - clip), na.rm = TRUE, names = FALSE)
  if (isTRUE(limits[[1]] == limits[[2]])) {
    # Clipping would erase a gene that is detected in very few spots.
    limits <- range(versions, na.rm = TRUE)
  }
  if (!signed) {
    limits <- pmax(limits, 0)
  }
  shades <- pmin(pmax(c(versions), limits[[1]]), limits[[2]])
  if (!relative) {
    return(shades)
  }
  origin <- if (signed) 0 else limits[[1]]
  (shades - origin) / max(abs(limits - origin), .Machine$double.xmin)
}

facet_features <- function(spots, ncol) {
  if (nlevels(spots$sample) == 1) {
    # An even number of columns keeps a gene's raw and denoised panels side by side.
    ggplot2::facet_wrap("feature", ncol = ncol %||% (2 * ceiling(sqrt(nlevels(spots$feature)) / 2)))
  } else if (nlevels(spots$feature) == 1) {
    list(ggplot2::facet_wrap("sample", ncol = ncol), ggplot2::ggtitle(levels(spots$feature)))
  } else {
    ggplot2::facet_grid(feature ~ sample, switch = "y")
  }
}

scale_feature <- function(shades, title) {
  if (any(shades < 0, na.rm = TRUE)) {
    scale_signed(title)
  } else {
    # A constant, such as a gene that is never detected, would otherwise take the middle colour.
    limits <- function(range) range + c(0, range[[1]] == range[[2]])
    ggplot2::scale_colour_viridis_c(title, limits = limits, na.value = unlabelled_colour)
  }
}
