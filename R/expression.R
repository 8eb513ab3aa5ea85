# Measured values, as the analyses and figures read them beside a result.

# One modality of `source`, which is `data` beside a fit and otherwise `x`. Of the modality's spots,
# `fitted` gives the places among those of `source`, and `spots` among those of `x`.
read_expression <- function(x, result, assay, layer, data = NULL) {
  check_string(assay, null = TRUE)
  check_string(layer, null = TRUE)
  check_data(x, data)
  source <- data %||% x
  assay <- assay %||% result$fit$params[["assay"]][1]
  input <- read_modalities(source, assay, layer)
  spots <- input$fitted
  if (!is.null(data)) {
    fit_spots <- stats::setNames(seq_len(result$n_spots), result$spot_names)
    spots <- match_spots(input$spot_names, input$n_input, fit_spots, "data", "x")[spots]
  }
  list(
    modality = input$modalities[[1]], assay = assay, source = source, x = x, data = data,
    result = result, fitted = input$fitted, spots = spots, n_input = input$n_input,
    spot_names = input$spot_names
  )
}

check_data <- function(x, data) {
  is_fit <- inherits(x, "cantons_fit")
  if (is_fit && is.null(data)) {
    abort_cantons(
      c("A fit holds no counts.", i = "Pass what it was made from as {.arg data}."),
      "no_data"
    )
  }
  if (!is_fit && !is.null(data)) {
    abort_cantons("{.arg data} goes only beside a fit, and {.arg x} is not one.", "argument")
  }
}

numeric_columns <- function(x) {
  columns <- if (holds_objects(x)) container_columns(as_containers(x)[[1]])
  Filter(function(name) is.numeric(columns[[name]]), names(columns))
}

counts_per_spot <- 1e4

# What to divide each spot's counts by. An empty spot stays empty.
spot_depths <- function(modality, threads) {
  totals <- spot_totals(modality, threads)
  replace(totals, totals == 0, 1)
}

# Features x the modality's spots, dense. Counts are log-normalised.
feature_values <- function(modality, features) {
  if (!is.character(features) || length(features) == 0) {
    abort_argument(features, "features", "one or more names of genes")
  }
  check_known(features, modality$features, "feature")
  threads <- resolve_threads(NULL)
  values <- as.matrix(modality_matrix(modality, match(unique(features), modality$features)))
  if (value_scale(modality, "auto", threads) != "counts") {
    return(values)
  }
  log1p(sweep(values, 2, spot_depths(modality, threads), "/") * counts_per_spot)
}

# The same shape from denoise(), NA for spots that were not fitted.
denoised_values <- function(input, features, method) {
  values <- denoise(input$x, features, method, input$result$name, input$data, input$assay)
  values[, input$spots, drop = FALSE]
}
