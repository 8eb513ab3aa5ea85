#' Label a new section with a fit's domains
#'
#' The new section gets the fit's normalisation, loadings and smoothing, and each spot the domain
#' that it then resembles most. Features are matched by name, and at least half of the fit's must be
#' there.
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
  check_fit(object)
  if (missing(newdata)) {
    abort_cantons(
      "{.arg newdata} must be given. The fit's own labels are its {.field domain}.",
      "argument"
    )
  }
  name <- name %||% object$params$name
  run <- new_run(object$params$seed, threads, verbose)
  # An object is read the way the fit's own was, unless the user says otherwise.
  recalled <- if (holds_objects(newdata) || is_cohort(newdata)) object$params
  open <- function(coords) {
    several <- length(object$preprocessing) > 1 && !is.null(recalled)
    assay <- assay %||% if (several) names(object$preprocessing)
    start_fit(
      newdata, NULL, ncol(object$embedding), 12, coords, sample, batch, assay, layer, graph, name,
      run
    )
  }
  study <- tryCatch(open(coords), cantons_error_no_coords = \(error) open(recalled[["coords"]]))

  views <- recall_views(object, study, run)
  report_empty(empty_spots(views))
  loadings <- Map(\(all, view) all[view$features, , drop = FALSE], all_loadings(object), views)
  known <- known_spots(object)
  embedding <- embed_like(object, study, views, loadings, run)
  if (!isFALSE(batch)) {
    embedding <- align_to(embedding, study$batch, known$points, run)
  }
  model <- list(
    embedding = embedding, loadings = loadings, view_weights = object$view_weights,
    error_weights = object$error_weights,
    convergence = list(converged = TRUE, objective = numeric())
  )
  fit <- new_fit(object$method, study, views, model, NULL, list(), name, run)
  own <- setdiff(names(object$params), c(names(fit$params), "coords", "sample", "assay", "layer"))
  fit$params <- c(object$params[own], utils::modifyList(fit$params, object$params["n_domains"]))
  if (!is.null(object$domain)) {
    clusters <- classify(embedding, known, object$method == "cantons", run)
    fit$domain <- in_input_order(new_factor(clusters$labels, levels(object$domain)), study)
    fit$confidence <- in_input_order(clusters$confidence, study)
  }
  write_fit(newdata, fit)
}

# A record of several batches as that of one, their mean.
pooled_record <- function(record) {
  record[feature_fields] <- lapply(record[feature_fields], \(field) {
    field %*% proportions(record$batch_sizes)
  })
  record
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

# The new spots in the fit's embedding.
embed_like <- function(fit, study, views, loadings, run) {
  params <- fit$params
  graph <- study_graph(
    study, if (fit$method == "jgrnmf") "mutual_knn" else "knn", params$k_spatial, run
  )
  if (fit$method == "jgrnmf") {
    view <- central_view(study, views[[1]], ncol(fit$embedding), run)
    scores <- call_core(
      "nmf_scores",
      view = view, loadings = loadings[[1]], penalty = penalty_term(graph, params$alpha_spatial),
      run = run
    )
    return(fill_empty(scores, empty_spots(views), graph))
  }
  maps <- least_squares_maps(loadings, fit$error_weights)
  scores <- Reduce(`+`, Map(\(view, map) project_view(study, view, map, run), views, maps))
  scores <- fill_empty(scores, empty_spots(views), graph)
  switch(
    fit$method,
    graphpca = smooth_over(scores, penalty_term(graph, params$lambda), run, exact = TRUE),
    smodel = smooth_over(
      scores, penalty_term(graph, smoothing_unit(scores, graph, run) * broad_units / 2), run
    ),
    cantons = smooth_like(params, study, scores, graph, run)
  )
}

# Along the new section's own grain, as strongly as in the view that the fit's domains came from.
smooth_like <- function(params, study, scores, graph, run) {
  unit <- params$lambda / broad_units
  strength <- if (identical(params$view, "sharp")) unit else params$lambda
  smooth_over(scores, penalty_term(grain_graph(study, scores, graph, unit, run), strength), run)
}

# The fit's own spots: list(points, labels).
known_spots <- function(fit) {
  spots <- even_sample(order(fit$place, na.last = NA), 1e5)
  points <- if (identical(fit$params$view, "sharp")) fit$sharp %||% fit$embedding else fit$embedding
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
