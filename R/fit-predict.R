#' Label a new section with a fit's domains
#'
#' The new section gets the fit's normalisation, loadings and smoothing, and each spot the domain
#' that it then resembles most. Features are matched by name, and at least half of the fit's must be
#' there. Tissue unlike any that the fit saw gets a low confidence. Each new batch is compared with
#' the fit alone, and not with the others.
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
  local_serial_blas()
  reading <- new_reading(
    coords = coords, sample = sample, batch = batch, assay = assay, layer = layer, graph = graph,
    saved = fit$reading
  )
  model <- fit_model(fit)
  model$params$name <- name
  how <- list(comparable = isFALSE(batch), is_new = TRUE)
  if (is_cohort(newdata)) {
    survey <- survey_cohort(newdata, reading, cell_types, run)
    survey$types <- types
    check_cohort_room(survey, has_domains = !is.null(fit$domain))
    return(named_like(label_cohort(model, survey, how, run), named))
  }
  study <- open_within_memory(newdata, reading, method_named(fit$method)$size(fit$params), run)
  predicted <- label_study(model, with_cell_types(study, cell_types, run, types), how, run)
  predicted <- named_like(predicted, named)
  write_fit(newdata, predicted, own_positions(as_containers(newdata), predicted, study))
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
