#' Get the fit behind a result
#'
#' The fit describes the spots as they were when it was made. After a subset or a renaming, the
#' object's own `<name>_domain` column and reduction are the ones that are up to date.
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
  result$fit
}

check_fit <- function(fit, arg = rlang::caller_arg(fit)) {
  if (!inherits(fit, "cantons_fit")) {
    abort_argument(fit, arg, "a fit")
  }
  if (isTRUE(fit$format_version > 1)) {
    abort_cantons(
      c(
        "This fit has format version {fit$format_version}, and this cantons reads only version 1.",
        i = "It was made by a newer cantons. Update the package, or fit again."
      ),
      "format_version"
    )
  }
}

# list(name, domain, confidence, embedding, fit, spot_names) for the spots that `x` holds now. Any
# but the name may be NULL.
read_result <- function(x, name = NULL) {
  check_string(name, null = TRUE)
  if (inherits(x, "cantons_fit")) {
    return(fit_as_result(x, name))
  }
  if (!holds_objects(x)) {
    abort_argument(x, "x", "a fit, a Seurat or SpatialExperiment object, or a list of objects")
  }
  containers <- as_containers(x)
  name <- name %||% latest_result(containers[[1]])
  results <- lapply(unname(containers), object_result, name)
  field <- function(field, stack) {
    values <- lapply(results, `[[`, field)
    if (!any(vapply(values, is.null, logical(1)))) stack(values)
  }
  list(
    name = name,
    domain = field("domain", \(values) as_domains(stack_values(values))),
    confidence = field("confidence", stack_values),
    embedding = field("embedding", stack_embeddings),
    fit = field("fit", stack_fits),
    spot_names = list_spots(containers)$names
  )
}

fit_as_result <- function(fit, name) {
  check_fit(fit)
  check_known(name, fit$params$name, "result")
  list(
    name = fit$params$name, domain = fit$domain, confidence = fit$confidence,
    embedding = fit$embedding, fit = fit, spot_names = rownames(fit$embedding)
  )
}

# The results that an object still holds, oldest first.
result_names <- function(object) {
  columns <- as.character(names(container_columns(object)))
  labelled <- sub("_domain$", "", grep("._domain$", columns, value = TRUE))
  recorded <- names(read_record(object)$entries)
  union(
    labelled[paste0(labelled, "_confidence") %in% columns],
    intersect(recorded, c(labelled, container_reduction_names(object)))
  )
}

latest_result <- function(object) {
  names <- result_names(object)
  if (length(names) == 0) {
    abort_cantons(
      c("{.arg x} holds no domains yet.", i = "Run {.code x <- find_domains(x)} first."),
      "no_fit"
    )
  }
  c(intersect(read_record(object)$latest, names), rev(names))[[1]]
}

# The record's entry with the fit behind a result.
fit_entry <- function(object, name) {
  entries <- read_record(object)$entries
  entries[[entries[[name]]$from %||% name]]
}

object_result <- function(object, name) {
  columns <- lapply(result_columns(name), \(column) container_columns(object)[[column]])
  if (is.null(columns[[1]])) {
    check_known(name, result_names(object), "result")
  }
  fit <- fit_entry(object, name)$fit
  if (!is.null(fit)) {
    check_fit(fit)
  }
  reduction <- read_record(object)$entries[[name]]$reduction %||% name
  list(
    domain = columns[[1]], confidence = columns[[2]], fit = fit,
    embedding = if (reduction %in% container_reduction_names(object)) {
      stack_reduction(list(object), reduction)
    }
  )
}

# merge() turns factors into text. Numbers among the labels go back in their own order.
as_domains <- function(labels) {
  if (!is.character(labels)) {
    return(as_factor(labels))
  }
  distinct <- unique(labels[!is.na(labels)])
  factor(unname(labels), distinct[order(suppressWarnings(as.double(distinct)), distinct)])
}

stack_embeddings <- function(embeddings) {
  if (length(unique(lapply(embeddings, ncol))) == 1) stack_rows(embeddings)
}

# The whole fit again, if these are its parts.
stack_fits <- function(fits) {
  fit <- fits[[1]]
  if (!all(vapply(fits, \(part) identical(part$loadings, fit$loadings), logical(1)))) {
    return(NULL)
  }
  fit[spot_fields] <- lapply(spot_fields, function(field) {
    values <- lapply(fits, `[[`, field)
    if (is.matrix(values[[1]])) stack_rows(values) else stack_values(values)
  })
  fit
}

# list(coords, sample, y_down) for the spots of a result, NA where they have none. The object is
# followed where it can be. What the user passed to the fit as values comes from the fit.
result_positions <- function(x, result) {
  fit <- result$fit
  if (inherits(x, "cantons_fit")) {
    return(list(coords = fit$coords, sample = fit$sample, y_down = isTRUE(fit$params$y_down)))
  }
  containers <- as_containers(x)
  positions <- if (is.null(fit)) locate_spots(containers) else recall_positions(containers, result)
  # A section with no result, such as Visium HD's other bin size, is not part of the picture.
  has_result <- !is.na(result$domain %||% result$embedding[, 1])
  shown <- (tabulate(positions$sample[has_result], nlevels(positions$sample)) > 0)[positions$sample]
  hidden <- which(!shown %in% TRUE)
  positions$coords[hidden, ] <- NA
  positions$sample[hidden] <- NA
  list(coords = positions$coords, sample = drop_levels(positions$sample), y_down = positions$y_down)
}

recall_positions <- function(containers, result) {
  fit <- result$fit
  positions <- fit_positions(containers, fit)
  own <- fit_entry(containers[[1]], result$name)$own & !is.null(positions)
  if (all(own)) {
    return(positions)
  }
  fits <- lapply(containers, \(object) fit_entry(object, result$name)$fit)
  sizes <- vapply(fits, \(part) nrow(part$embedding), integer(1))
  rows <- Map(`+`, Map(trace_spots, containers, fits), cumsum(sizes) - sizes)
  rows <- unlist(rows, use.names = FALSE)
  list(
    coords = if (own[["coords"]]) positions$coords else take_rows(fit$coords, rows),
    sample = if (own[["sample"]]) positions$sample else fit$sample[rows],
    y_down = if (own[["coords"]]) positions$y_down else isTRUE(fit$params$y_down)
  )
}

# Each spot's row in the fit that the object holds. Where names have changed or repeat, a spot is
# known by its embedding, which subsets and renamings carry along.
trace_spots <- function(object, fit) {
  now <- container_spots(object)$names
  then <- rownames(fit$embedding)
  rows <- match_names(now, then)
  by_name <- !is.null(now) && !anyNA(rows) && !anyDuplicated(now) && !anyDuplicated(then)
  if (by_name) {
    return(rows)
  }
  embedding <- stack_reduction(list(object), fit$params$name)
  match_names(row_fingerprints(embedding), row_fingerprints(fit$embedding))
}

# Summed by hand, since a BLAS product may round a row differently in another place.
row_fingerprints <- function(matrix) {
  add_column <- \(sum, j) sum + sqrt(j + 0.5) * unname(matrix[, j])
  Reduce(add_column, seq_len(ncol(matrix)), 0)
}

# A metadata column over all spots. A fit offers its own labels.
read_column <- function(x, column) {
  if (inherits(x, "cantons_fit")) {
    check_known(column, c("domain", "confidence", "sample"), "column")
    return(x[[column]])
  }
  stack_column(as_containers(x), column)
}

read_reduction <- function(x, reduction) {
  if (inherits(x, "cantons_fit")) {
    check_known(reduction, x$params$name, "reduction")
    return(x$embedding)
  }
  stack_reduction(as_containers(x), reduction)
}

stack_column <- function(containers, column) {
  stack_values(lapply(containers, function(container) {
    check_has_metadata(container, column)
    columns <- container_columns(container)
    check_known(column, names(columns), "metadata column")
    values <- columns[[column]]
    if (isS4(values)) as.vector(values) else values
  }))
}

stack_reduction <- function(containers, reduction) {
  embeddings <- lapply(containers, function(container) {
    check_has_metadata(container, reduction)
    check_known(reduction, container_reduction_names(container), "reduction")
    embedding <- container_reduction(container, reduction)
    names <- list(container_spots(container)$names, colnames(embedding))
    attributes(embedding) <- list(dim = dim(embedding), dimnames = names)
    embedding
  })
  stack_embeddings(embeddings) %||% abort_cantons(
    "The reduction {.val {reduction}} must have as many components in each object of {.arg x}.",
    "argument"
  )
}
