#' Get the colours of the domains
#'
#' The colours that [plot_domains()] and [export_domains()] use, for other figures to match.
#'
#' Up to 12 domains, a number always has the same colour, and the colours stay apart under the three
#' kinds of colour blindness. From 13 to 150, colours are arranged for the tissue: domains that
#' touch differ plainly, and those with like expression have like hues. A domain keeps its colour
#' through a subset, [name_domains()], [predict()][predict.cantons_fit] and [add_domains()].
#'
#' @inheritParams plot_domains
#' @param x Anything that [plot_domains()] takes. A vector of labels gets the palette in order.
#' @param annotation Other labels of the same spots, as a vector or the name of a metadata column.
#'   Each domain then takes the colour of the label that it matches best. Where several match one
#'   label, the others take colours like it.
#'
#' @returns A vector of colours, named by domain.
#' @family figures
#' @export
#' @examplesIf rlang::is_installed("Seurat")
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3, as = "Seurat")
#' tissue <- run_graphpca(tissue, n_domains = 3)
#' domain_colours(tissue)
#' Seurat::SpatialDimPlot(tissue, group.by = "graphpca_domain", cols = domain_colours(tissue))
domain_colours <- function(x, name = NULL, group = NULL, annotation = NULL, coords = NULL,
                           sample = NULL) {
  if (is_label_vector(x)) {
    return(palette_colours(if (is.factor(x)) levels(x) else unique(x[!is.na(x)])))
  }
  result <- read_domains(x, name, group)
  delayedAssign("positions", domain_positions(x, result, coords, sample))
  if (is.null(annotation)) {
    return(result_colours(result, positions))
  }
  annotation <- read_annotation(x, annotation, result, positions)
  inherit_colours(result$domain, annotation$labels, annotation$colours)
}

# list(labels, colours), in the colours that the annotation has when it is drawn alone.
read_annotation <- function(x, annotation, result, positions, colours = NULL) {
  labels <- read_labels(x, annotation, input_spots(result))
  if (all(is.na(labels))) {
    abort_cantons("{.arg annotation} labels no spot.", "argument")
  }
  defaults <- labelling_colours(labels, positions, result$embedding)
  list(labels = labels, colours = override_colours(defaults, colours))
}
