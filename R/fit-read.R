#' Get the fit behind a result
#'
#' The fit has the spots that it was made from, also after a subset. Its labels are those of the
#' column `<name>_domain` as it is now, so names and edits reach [predict()][predict.cantons_fit]
#' and [add_domains()]. The labels as they were found are then in its field `found`.
#'
#' @param x A Seurat or SpatialExperiment object, a list of objects that were fitted together, or a
#'   fit.
#' @param name The result's name. By default, the latest.
#'
#' @return A `cantons_fit`.
#' @export
#' @examplesIf rlang::is_installed("SpatialExperiment")
#' tissue <- simulate_tissue(n_spots = 300, as = "SpatialExperiment")
#' tissue <- run_graphpca(tissue, n_domains = 4)
#' get_fit(tissue)
get_fit <- function(x, name = NULL) {
  result <- read_result(x, name)
  if (is.null(result$fit)) {
    abort_cantons(
      c(
        "{.arg x} has the result {.val {result$name}}, but not one fit behind it.",
        i = "Merging objects drops their fits. Take the fit from the original, or fit again."
      ),
      "no_fit"
    )
  }
  current_fit(result)
}

# list(name, domain, confidence, embedding, fit, rows, spot_names, n_input) for the spots that `x`
# holds now. `rows` are their places in the fit. Any but the name and the number may be NULL.
# `labelling` is for are_fitted_apart(). Embeddings of separate fits are never joined. `labelled`
# is as in latest_result().
read_result <- function(x, name = NULL, labelled = FALSE) {
  check_string(name, null = TRUE)
  if (inherits(x, "cantons_fit")) {
    return(fit_as_result(open_fit(x), name))
  }
  if (!holds_objects(x)) {
    abort_argument(x, "x", "a fit, a Seurat or SpatialExperiment object, or a list of objects")
  }
  containers <- as_containers(x)
  name <- name %||% latest_result(containers[[1]], labelled)
  results <- lapply(unname(containers), object_result, name)
  field <- function(field, stack) {
    values <- lapply(results, `[[`, field)
    if (!any(vapply(values, is.null, logical(1)))) stack(values)
  }
  fit <- field("fit", stack_fits)
  stack_places <- function(rows) {
    sizes <- vapply(results, \(result) nrow(result$fit$embedding), integer(1))
    unlist(Map(`+`, rows, cumsum(sizes) - sizes))
  }
  spots <- list_spots(containers)
  labelling <- do.call(c, lapply(results, `[[`, "labelling"))
  apart <- is.null(fit) && are_fitted_apart(labelling)
  list(
    name = name, domain = field("domain", \(values) as_domains(stack_values(values))),
    confidence = field("confidence", stack_values),
    embedding = if (!apart) field("embedding", stack_embeddings), fit = fit,
    rows = if (!is.null(fit)) field("rows", stack_places), method = results[[1]]$method,
    spot_names = spots$names, n_input = spots$n, labelling = labelling,
    colours = results[[1]]$colours, matches = results[[1]]$matches
  )
}

# `labelling` has a list(ids, fit) for each object: the ids in its keys, and a hash of its fit's
# loadings for objects of format 1, which have no keys.
are_fitted_apart <- function(labelling) {
  ids <- lapply(labelling, `[[`, "ids")
  marks <- if (any(vapply(ids, is.null, NA))) lapply(labelling, `[[`, "fit") else ids
  length(unique(unlist(marks))) > 1
}

fit_as_result <- function(fit, name) {
  check_known(name, fit$params$name, "result")
  list(
    name = fit$params$name, domain = fit$domain, confidence = fit$confidence,
    embedding = fit_embedding(fit), fit = fit, rows = seq_len(nrow(fit$embedding)),
    method = fit$params$method, spot_names = rownames(fit$embedding), n_input = nrow(fit$embedding)
  )
}

object_result <- function(object, name) {
  columns <- lapply(result_columns(name), \(column) container_columns(object)[[column]])
  if (is.null(columns$domain)) {
    check_known(name, result_names(object), "result")
  }
  fit <- fit_entry(object, name)$fit
  fit <- if (!is.null(fit)) open_fit(fit)
  entry <- read_record(object)$entries[[name]]
  reduction <- entry$reduction %||% name
  ids <- if (is.numeric(columns$key)) setdiff(key_ids(columns$key), NA)
  list(
    domain = as_utf8(columns$domain), confidence = columns$confidence, fit = fit,
    colours = entry$colours, matches = entry$matches,
    labelling = list(list(ids = ids, fit = if (!is.null(fit)) rlang::hash(fit$loadings))),
    rows = if (!is.null(fit)) fit_rows(object, fit), method = entry$method %||% fit$params$method,
    embedding = if (reduction %in% container_reduction_names(object)) {
      stack_reduction(list(object), reduction)
    }
  )
}

# Each spot's row in the fit that the object holds.
fit_rows <- function(object, fit) {
  keys <- container_columns(object)[[result_columns(fit$params$name)[["key"]]]]
  if (is.numeric(keys)) key_rows(keys) else rows_without_keys(object, fit)
}

read_reduction <- function(x, reduction) {
  if (inherits(x, "cantons_fit")) {
    check_known(reduction, x$params$name, "reduction")
    check_embedded(fit_as_result(x, NULL))
    return(x$embedding)
  }
  stack_reduction(as_containers(x), reduction)
}

check_embedded <- function(result) {
  if (is.null(result$embedding)) {
    if (!is.null(result$fit$known)) {
      abort_cantons(c("The fit of a large cohort keeps no embedding.", embedding_hint), "no_fit")
    }
    check_one_labelling(list(result$labelling))
    abort_cantons(
      c("{.arg x} has lost the reduction of {.val {result$name}}.", i = "Fit it again."),
      "no_fit"
    )
  }
}

# `labellings` holds the `labelling` of each of some results that are about to be pooled.
check_one_labelling <- function(labellings) {
  if (are_fitted_apart(do.call(c, unname(labellings)))) {
    abort_cantons(
      c(
        "The sections of {.arg x} were fitted one by one, so their domains do not correspond.",
        i = "Fit them together, or label them all from one fit with {.fn predict}.",
        i = "If you have matched the labels yourself, pass their column as {.arg group}."
      ),
      "separate_fits"
    )
  }
}
