# Measured values, as the analyses and figures read them beside a result.

# One modality of `source`, which is `data` beside a fit and otherwise `x`. Of the modality's spots,
# `fitted` gives the places among those of `source`, and `spots` among those of `x`.
# Controls are left out, but for those in `keep`.
read_expression <- function(x, result, assay, layer, data = NULL, saved = result$fit$reading,
                            keep = NULL) {
  check_string(assay, null = TRUE)
  check_string(layer, null = TRUE)
  check_data(x, data)
  source <- data %||% x
  saved <- saved_modality(saved, assay)
  reading <- new_reading(assay = assay, layer = layer, saved = saved, features = keep)
  input <- read_modalities(source, reading, join = features_in_any)
  spots <- input$fitted
  if (!is.null(data)) {
    rows <- match_spots(input_spots(input, "`data`"), input_spots(result))
    check_same_spots(result$fit, data, rows)
    spots <- rows[spots]
  }
  list(
    modality = input$modalities[[1]], assay = assay, layer = layer, source = source, x = x,
    data = data, result = result, fitted = input$fitted, spots = spots, n_input = input$n_input,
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

# One pass gives list(kind, divisor): what the values are, as domain_markers() names them, and for
# each spot what makes its values comparable with the others'.
inspect_values <- function(input, kind = "auto", threads = NULL) {
  modality <- input$modality
  summary <- summarize_view(raw_view(modality), new_run(threads = threads))
  check_finite_values(summary, modality, input$spot_names[input$fitted] %||% input$fitted)
  negative <- length(summary$negative) > 0
  if (kind == "auto") {
    logged <- !negative && looks_logged(modality, summary)
    kind <- if (negative) "signed" else if (logged) log_base(modality) else "counts"
  } else if (negative && kind != "signed") {
    abort_cantons('Some values are negative, so {.arg values} must be "signed".', "values")
  }
  totals <- if (kind == "counts") summary$totals else numeric(modality$n_spots)
  list(kind = kind, divisor = replace(totals, totals == 0, 1))
}

value_kinds <- c(log = "log-normalised", log2 = "log2-normalised", signed = "scaled")

# Features x the modality's spots, dense. Counts are log-normalised.
feature_values <- function(input, features) {
  modality <- input$modality
  if (!is.character(features) || length(features) == 0) {
    abort_argument(features, "features", "one or more names of genes")
  }
  features <- find_features(features, modality$features, read_symbols(input$source, modality))
  scale <- inspect_values(input)
  values <- as.matrix(modality_matrix(modality, match(unique(features), modality$features)))
  if (scale$kind != "counts") {
    return(values)
  }
  log1p(sweep(values, 2, scale$divisor, "/") * counts_per_spot)
}

# Features x groups. `group` numbers each spot of the modality.
sum_by_group <- function(modality, group, n_groups, threads) {
  sums <- matrix(0, length(modality$features), n_groups, dimnames = list(modality$features, NULL))
  # A summary holds several matrices with a column for each group, so a few go at a time.
  for (spots in split(seq_along(group), group %/% 50L)) {
    own <- as_factor(group[spots])
    view <- raw_view(subset_modality(modality, spots), own)
    sums[, as.integer(levels(own))] <- summarize_view(view, new_run(threads = threads))$sum
  }
  sums
}
