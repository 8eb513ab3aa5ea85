#' Label a new section with a fit's domains
#'
#' The new section gets the fit's normalisation, loadings and smoothing, and each spot the domain
#' that it then resembles most. Features are matched by name, and at least half of the fit's must be
#' there.
#'
#' An object is read as the fit's was: from the same assay and layer, and with the same columns for
#' positions, sections and batches wherever it has them. A fit that was made with a `graph` of your
#' own needs one for the new spots too.
#'
#' @param object A `cantons_fit`, from [get_fit()] or a fit on matrices.
#' @param newdata Anything that [find_domains()] takes as `x`.
#' @param batch As in [find_domains()]: each group is shifted so that it lies over the fit's spots.
#'   `FALSE` takes the new values as directly comparable.
#' @param name Where the results go. By default, the fit's own name.
#' @inheritParams find_domains
#' @param ... Must be empty.
#'
#' @inherit find_domains return
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 500, n_sections = 2)
#' first <- tissue$sample == levels(tissue$sample)[1]
#' fit <- find_domains(tissue$counts[, first], 4, coords = tissue$coords[first, ])
#' new <- predict(fit, tissue$counts[, !first], coords = tissue$coords[!first, ])
#' table(new$domain, tissue$domain[!first])
predict.cantons_fit <- function(object, newdata,
                                coords = NULL, sample = NULL, batch = NULL, assay = NULL,
                                layer = NULL, graph = NULL, name = NULL, threads = NULL,
                                verbose = interactive(), ...) {
  rlang::check_dots_empty()
  fit <- open_fit(object)
  if (missing(newdata)) {
    abort_cantons(
      "{.arg newdata} must be given. The fit's own labels are its {.field domain}.",
      "argument"
    )
  }
  check_graph_recalled(fit, graph)
  name <- name %||% fit$params$name
  check_result_name(newdata, name)
  run <- new_run(fit$params$seed, threads, verbose)
  reading <- new_reading(
    coords = coords, sample = sample, batch = batch, assay = assay, layer = layer, graph = graph,
    saved = fit$reading
  )
  method <- method_named(fit$method)
  study <- open_within_memory(newdata, reading, method$size(fit$params), run)

  views <- recall_views(fit, study, run)
  report_empty(empty_spots(views))
  known <- known_spots(fit)
  embedding <- method$embed(fit, study, views, run)
  if (!isFALSE(batch)) {
    embedding <- align_to(embedding, study$batch, known$points, run)
  }
  model <- new_model(
    views, embedding, loadings_for(fit, views), fit$params,
    view_weights = fit$view_weights, error_weights = fit$error_weights
  )
  predicted <- new_fit(fit$method, study, model, name)
  if (!is.null(fit$domain)) {
    whiten <- fit$params$method %in% c("consensus", "gmm")
    clusters <- classify(embedding, known, whiten, run)
    predicted$domain <- in_input_order(new_factor(clusters$labels, levels(fit$domain)), study)
    predicted$confidence <- in_input_order(clusters$confidence, study)
    predicted$params$n_domains <- nlevels(fit$domain)
  }
  # The labels mean what the fit's do.
  predicted$id <- fit$id
  write_fit(newdata, predicted)
}

# The fit's strength of smoothing goes with the weights and the reach of its own kind of graph.
check_graph_recalled <- function(fit, graph) {
  if (fit$reading$own_graph && is.null(graph)) {
    abort_cantons(
      c(
        "The fit was made with a {.arg graph} of your own, so {.arg newdata} needs one too.",
        i = "Build it for the new spots in the same way, and pass it as {.arg graph}."
      ),
      "graph"
    )
  }
}

# The new study's modalities, normalised as the fit's were.
recall_views <- function(fit, study, run) {
  names <- names(study$modalities)
  if (
    length(names) != length(fit$preprocessing) ||
      (length(names) > 1 && !setequal(names, names(fit$preprocessing)))
  ) {
    abort_cantons(
      "{.arg newdata} must have the fit's modalities, {.val {names(fit$preprocessing)}},
       not {.val {names}}.",
      "modalities"
    )
  }
  names <- if (length(names) > 1) names(fit$preprocessing) else names
  Map(
    \(name, record) recall_view(study, name, pooled_record(record), run), names, fit$preprocessing
  )
}

recall_view <- function(study, name, record, run) {
  modality <- study$modalities[[name]]
  shared <- modality$features[modality$features %in% record$features]
  if (length(shared) < length(record$features) / 2) {
    abort_cantons(
      c(
        "{.arg newdata} has only {length(shared)} of the fit's {length(record$features)} features,
         and needs half.",
        i = "The fit has {.val {utils::head(record$features, 2)}}, and {.arg newdata}
             {.val {utils::head(modality$features, 2)}}. Are they the same kind of id?"
      ),
      "features"
    )
  }
  check_values(modality, name, record$recipe)
  view <- with_features(
    normalized_view(study, name, record$recipe, run, record$target),
    match(shared, modality$features)
  )
  for (field in feature_fields) {
    view[[field]][] <- record[[field]][match(shared, record$features)]
  }
  view$clip <- record$clip
  view
}

# The fit's own spots: list(points, labels).
known_spots <- function(fit) {
  spots <- even_sample(order(fit$place, na.last = NA), 1e5)
  points <- (if (identical(fit$params$picture, "sharp")) fit$pictures$sharp) %||% fit$embedding
  list(points = unname(points[spots, , drop = FALSE]), labels = as.integer(fit$domain)[spots])
}

# The nearest domain centre. The mixtures behind find_domains() measure distance in units of the
# spread within domains, and k-means does not.
classify <- function(points, known, whiten, run) {
  labelled <- !is.na(known$labels)
  labels <- known$labels[labelled]
  reference <- known$points[labelled, , drop = FALSE]
  centres <- group_means(reference, labels)
  if (whiten) {
    within <- within_scatter(reference, labels)
    unit <- backsolve(
      chol(within + diag(0.05 * mean(diag(within)) + 1e-6, ncol(within))),
      diag(ncol(within))
    )
    points <- points %*% unit
    centres <- centres %*% unit
  }
  clusters <- nearest_centres(points, centres, run)
  clusters$labels <- sort(unique(labels))[clusters$labels]
  clusters
}
