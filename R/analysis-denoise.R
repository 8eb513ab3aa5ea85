#' Denoise features
#'
#' Values are on the log-normalised scale (`log1p()` of counts per 10,000), so they can be drawn
#' beside the measured ones. For a fit with `normalize = "none"` they are on the scale of the input.
#'
#' @param x A Seurat or SpatialExperiment object with a result, a list of them, or a fit.
#' @param features Names of features, whether or not the fit used them. By default, those that it
#'   used.
#' @param method
#'   * `"low_rank"`: GraphPCA's reconstruction, as each feature's regression on the embedding.
#'   * `"pseudo"`: SMODEL's pseudo-expression, the mean over the 15 nearest spots in the embedding,
#'     the spot itself among them.
#'   * `"impute"`: SMODEL's imputation. Only zeros change: to the larger of two estimates, from the
#'     nearest spots and from the most similar of the fit's features.
#' @param name The result to use. By default, the latest.
#' @param data For a fit, which holds no counts: the matrix or object that it was made from. Without
#'   it, `"low_rank"` gives the fit's own features from its loadings, roughly as a spot of median
#'   depth would have them. That takes the recipe `"log"`, `"pearson"`, `"proportion"` or `"none"`.
#' @param assay,layer Where the counts are. The default is the fit's first modality.
#' @param k Number of neighbours. The default is 15 for `"pseudo"`, and for `"impute"` that of the
#'   fit's spatial graph.
#' @inheritParams find_domains
#'
#' @return A dense features x spots matrix, with `NA` for spots that were not fitted.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_graphpca(tissue$counts, coords = tissue$coords)
#' denoise(fit, c("gene1", "gene2"), data = tissue$counts)[, 1:5]
denoise <- function(x, features = NULL, method = c("low_rank", "pseudo", "impute"), name = NULL,
                    data = NULL, assay = NULL, layer = NULL, k = NULL, threads = NULL) {
  method <- match_choice(method)
  check_names(features)
  check_count(k, max = max_neighbours, null = TRUE)
  run <- new_run(threads = threads)
  result <- find_result(x, name)
  check_embedded(result)
  if (inherits(x, "cantons_fit") && is.null(data) && method == "low_rank") {
    return(reconstruct(result$fit, features, assay))
  }
  input <- read_expression(x, result, assay, layer, data, keep = features)
  record <- modality_record(result$fit, assay)
  features <- features_to_denoise(features, record$features, input$modality$features)
  check_memory(16 * length(features) * result$n_input)

  study <- denoising_study(x, result, input, run)
  oddities <- study$modalities[[1]]$raw$oddities
  as_given <- identical(record$recipe, "none") || length(oddities) > 0
  view <- normalized_view(study, "values", if (as_given) "none" else "log", run, counts_per_spot)
  embedding <- plain_rows(result$embedding, study$spots)
  k <- k %||% if (method == "pseudo") 15 else result$fit$params$k_spatial %||% 6
  observed <- \() view_values(study, view, features, run)
  values <- switch(method,
    low_rank = regress(observed(), embedding, view$sizes > 0, is.null(oddities$negative)),
    pseudo = neighbour_means(observed(), embedding, view$sizes > 0, k, run),
    impute = impute_values(study, view, features, record$features, k, run)
  )
  structure(t(in_input_order(values, study)), dimnames = list(features, result$spot_names))
}

# NULL for an assay that the fit did not use.
modality_record <- function(fit, assay) {
  place <- modality_place(fit$reading, assay)
  if (length(place) > 0 && (is.null(assay) || assay %in% fit$reading$assay)) {
    fit$preprocessing[[place]]
  }
}

# By default, those that the fit `used` and that are still `present`.
features_to_denoise <- function(features, used, present) {
  features <- features %||% if (any(used %in% present)) intersect(used, present) else used
  check_known(features, present, "feature")
  features %||% present
}

# The spots that have both an embedding and values, with the one modality called "values".
denoising_study <- function(x, result, input, run) {
  column <- match(seq_len(result$n_input), input$spots)
  present <- !is.na(column) & !is.na(result$embedding[, 1])
  study <- placed_study(domain_positions(x, result), present, rowSums(result$embedding), run)
  modality <- subset_modality(input$modality, column[study$spots])
  modality$raw <- summarize_view(raw_view(modality), run)
  check_finite_values(modality$raw, modality, result$spot_names[study$spots])
  modality$raw$oddities <- describe_oddities(modality$raw, modality, list(fitted = study$spots))
  replace(study, "modalities", list(list(values = modality)))
}

# Spots x features, dense. Of the view's other features, only the `context` is read.
view_values <- function(study, view, features, run, context = NULL) {
  view <- with_features(view, which(view$features %in% c(features, context)))
  call_core(
    "features",
    view = bind_view(study, view), features = match(features, view$features), run = run
  )
}

# Each column's least-squares fit, over the `measured` spots, on the embedding and a constant. The
# normal equations need no copy of the embedding, whose digits are those of single precision.
regress <- function(values, embedding, measured, non_negative) {
  known <- lapply(list(embedding, values), take_rows, which(measured, useNames = FALSE))
  with_constant <- \(columns) rbind(colSums(columns), crossprod(known[[1]], columns))
  gram <- cbind(c(sum(measured), colSums(known[[1]])), with_constant(known[[1]]))
  unit <- reciprocal(sqrt(diag(gram)))
  factors <- qr(gram * outer(unit, unit), tol = 1e-11)
  coefficients <- unit * qr.coef(factors, unit * with_constant(known[[2]]))
  coefficients[is.na(coefficients)] <- 0
  fitted <- embedding %*% coefficients[-1, , drop = FALSE] +
    rep(coefficients[1, ], each = nrow(embedding))
  if (non_negative) pmax(fitted, 0) else fitted
}

# Each spot's mean over the `measured` among itself and its nearest in the embedding.
neighbour_means <- function(values, embedding, measured, k, run) {
  others <- as_graph(expression_distances(embedding, k - 1, run))
  others@x[] <- 1
  counts <- measured + as.vector(Matrix::crossprod(others, measured + 0))
  means <- (values + as.matrix(Matrix::crossprod(others, values))) / pmax(counts, 1)
  fill_empty(means, counts == 0, others)
}

impute_values <- function(study, view, features, context, k, run) {
  if (study$unplaced) {
    abort_cantons("Imputation needs the spots' positions, and {.arg x} has none.", "coords")
  }
  rule <- "Values to impute must not be negative"
  check_not_negative(study$modalities[[1]], "x", rule, "Use another {.arg method}.")
  room <- max(max_imputed_features - length(features), 0)
  context <- utils::head(setdiff(context %||% view$features, features), room)
  view <- with_features(view, which(view$features %in% c(features, context)))
  view_values(study, with_imputation(study, view, k, run), features, run, context)
}

reconstruct <- function(fit, features, assay) {
  check_known(assay, names(fit$preprocessing), "modality")
  place <- c(match(assay, names(fit$preprocessing)), modality_place(fit$reading, NULL), 1)[[1]]
  record <- pooled_record(fit$preprocessing[[place]])
  features <- features %||% record$features
  rows <- match(features, record$features)
  if (anyNA(rows)) {
    abort_cantons(
      c(
        "The fit did not use {.val {first_few(features[is.na(rows)])}}, and holds no counts.",
        i = "Pass what it was made from as {.arg data}."
      ),
      c("no_data", "unknown_name")
    )
  }
  check_memory(16 * length(features) * nrow(fit$embedding))
  scaled <- tcrossprod(all_loadings(fit)[[place]][rows, , drop = FALSE], fit$embedding)
  values <- scaled * reciprocal(record$weights[rows]) + record$centres[rows]
  # A fit of format 1 knows the depth of its spots only by the recipe "log".
  if (record$recipe == "none" || (is.null(fit$depth) && record$recipe != "log")) {
    return(values)
  }
  depths <- if (place == 1) fit$depth[which(fit$depth > 0)]
  as_log_normalized(values, record, rows, depths %||% if (record$recipe == "log") record$target)
}

# Expected values on a recipe's scale, as those on the log-normalised scale. The mean of a logarithm
# is not the logarithm of the mean, so both go by way of the Poisson rate that would give them.
as_log_normalized <- function(values, record, rows, depths) {
  if (length(depths) == 0 || !record$recipe %in% c("log", "proportion", "pearson")) {
    abort_cantons(
      c(
        "Can't bring values that were normalised by {.val {record$recipe}} to the scale of counts.",
        i = "Pass what the fit was made from as {.arg data}."
      ),
      "no_data"
    )
  }
  depth <- stats::median(depths)
  rates <- c(0, exp(seq(log(1e-4), log(max(depth, 1)), length.out = 200)))
  draws <- outer(rates, stats::ppoints(2000), \(rate, p) stats::qpois(p, rate))
  mean_log <- \(total) rowMeans(log1p(draws * total / depth))
  along <- \(from, to, at) stats::approx(from, to, at, rule = 2, ties = min)$y
  usual <- record$factors[rows] * depth
  rate <- switch(record$recipe,
    log = along(mean_log(record$target), rates, values),
    proportion = values * depth,
    pearson = usual + values * sqrt(usual + usual^2 / pearson_theta)
  )
  values[] <- along(rates, mean_log(counts_per_spot), rate)
  values
}

pearson_theta <- 100

# The same shape from denoise(), NA for spots that were not fitted.
denoised_values <- function(input, features, method) {
  values <- denoise(
    input$x, features, method,
    name = input$result$name, data = input$data, assay = input$assay, layer = input$layer
  )
  values[, input$spots, drop = FALSE]
}
