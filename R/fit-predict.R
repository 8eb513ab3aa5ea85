#' Label a new section with a fit's domains
#'
#' The new section gets the fit's normalisation, loadings and smoothing, and each spot the domain
#' that it then resembles most. Features are matched by name, and at least half of the fit's must be
#' there. Tissue unlike any that the fit saw gets a low confidence.
#'
#' An object is read as the fit's was: from the same assay and layer, and with the same columns for
#' positions, sections and batches wherever it has them. A fit that was made with a `graph` of your
#' own needs one for the new spots too.
#'
#' @param object A `cantons_fit`, from [get_fit()] or a fit on matrices.
#' @param newdata Anything that [find_domains()] takes as `x`.
#' @param batch As in [find_domains()]: each group is moved towards the fit's spots as far as
#'   the data show a technical effect. `FALSE` takes the new values as directly comparable.
#' @param cell_types The new spots' cell types, if the fit used any. By default, the same column.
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
                                verbose = interactive(), cell_types = NULL, ...) {
  rlang::check_dots_empty()
  named <- open_fit(object)
  fit <- as_found(named)
  types <- fit$preprocessing[[cell_types_name]]$features
  if (missing(newdata) && is.null(cell_types)) {
    abort_cantons(
      "{.arg newdata} must be given. The fit's own labels are its {.field domain}.",
      "argument"
    )
  }
  newdata <- (if (!missing(newdata)) newdata) %||% cell_types_alone(cell_types, types)
  cell_types <- recall_cell_types(fit, cell_types, newdata)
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
  study <- with_cell_types(study, cell_types, run, types)

  views <- recall_views(fit, study, run, comparable = isFALSE(batch))
  report_empty(empty_spots(views))
  found <- method$embed(fit, study, views, run)
  model <- new_model(
    views, found$embedding, all_loadings(fit), fit$params,
    view_weights = fit$view_weights, error_weights = fit$error_weights, pictures = found$pictures,
    encoder = fit$encoder, records = fit$preprocessing
  )
  predicted <- new_fit(fit$method, study, model, name)
  if (!is.null(fit$domain)) {
    clusters <- doubt_empty(label_like(fit, found, run), empty_spots(views))
    predicted$domain <- in_input_order(new_factor(clusters$labels, levels(fit$domain)), study)
    predicted$confidence <- in_input_order(clusters$confidence, study)
    predicted$params$n_domains <- nlevels(fit$domain)
  }
  # The labels mean what the fit's do.
  predicted$id <- fit$id
  write_fit(newdata, named_like(predicted, named))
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

# The fit's views of the new spots, in the fit's order.
recall_views <- function(fit, study, run, comparable) {
  wanted <- names(fit$preprocessing)
  measured <- setdiff(wanted, cell_types_name)
  given <- if (length(measured) > 0) measured_names(study)
  if (length(given) != length(measured) || (length(given) > 1 && !setequal(given, measured))) {
    abort_cantons(
      "{.arg newdata} must have the fit's modalities, {.val {measured}}, not {.val {given}}.",
      "modalities"
    )
  }
  names <- if (length(given) == 1) replace(wanted, wanted == measured, given) else wanted
  recall <- \(name, record) recall_view(study, name, record, run, comparable)
  Map(recall, names, fit$preprocessing)
}

# By default, the column that the fit read.
recall_cell_types <- function(fit, cell_types, newdata) {
  is_used <- cell_types_name %in% names(fit$preprocessing)
  is_given <- !is.null(cell_types) ||
    rlang::is_bare_list(newdata) && cell_types_name %in% names(newdata)
  if (is_used == is_given) {
    return(cell_types)
  }
  if (is_given) {
    abort_cantons("The fit was made without {.arg cell_types}, and can't use them.", "argument")
  }
  fit$reading$cell_types %||% abort_cantons(
    "The fit was made with {.arg cell_types}, so the new spots need them too.", "argument"
  )
}

# list(labels, confidence), by the kind of rule that made the fit's own domains. Spots are less sure
# the further they lie from any that the fit saw.
label_like <- function(fit, found, run) {
  labelled <- order(replace(fit$place, is.na(fit$domain), NA), na.last = NA)
  spots <- even_sample(labelled, tuning$whole_spots)
  spots <- union(spots, labelled[!duplicated(fit$domain[labelled])])
  points <- fit$pictures$labelled %||% fit$embedding
  known <- list(
    points = unname(points[spots, , drop = FALSE]), labels = as.integer(fit$domain)[spots]
  )
  if (fit$params$method %in% c("consensus", "gmm")) {
    clusters <- discriminate(found$embedding, known, found$graph, run)
  } else {
    clusters <- nearest_centres(found$embedding, group_means(known$points, known$labels), run)
    clusters$labels <- sort(unique(known$labels))[clusters$labels]
  }
  clusters$confidence <- clusters$confidence * familiarity(found$embedding, clusters$labels, known)
  clusters
}
