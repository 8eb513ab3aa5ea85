# Runs `fun(input, settings)` on `x`, or on each section of a cohort, and gives a list of the
# results. `input` is read_expression()'s, with a `domain` for each of the modality's spots.
# `labels` holds the user's `group` and `sample`, which the user knows as `sample_arg`.
map_labelled <- function(x, name, labels, data, assay, layer, fun, settings,
                         sample_arg = "sample") {
  request <- list(name = name, assay = assay, layer = layer, sample_arg = sample_arg)
  if (is_cohort(x) && inherits(name, "cantons_fit")) {
    return(map_labelled(name, NULL, labels, x, assay, layer, fun, settings, sample_arg))
  }
  check_data(x, data)
  cohort <- data %||% x
  if (!is_cohort(cohort)) {
    return(list(fun(read_labelled(x, labels, request, data), settings)))
  }
  sizes <- NULL
  if (!is.null(data)) {
    # Each worker gets its own part of the fit's labels, and never the fit.
    sizes <- cohort_sizes(x, cohort)
    labels$group <- labels$group %||% read_domains(x, name)$domain
    labels$sample <- labels$sample %||% x$sample
    request[c("name", "assay")] <- list(NULL, assay %||% x$params[["assay"]][1])
  }
  each <- split_labels(labels, cohort, sizes, c("group", sample_arg))
  map_sections(cohort, run_labelled, request, fun, settings, each = each)
}

is_cohort <- function(x) inherits(x, "cantons_cohort")

run_labelled <- function(section, labels, request, fun, settings) {
  fun(read_labelled(section, labels, request), settings)
}

read_labelled <- function(x, labels, request, data = NULL) {
  result <- find_result(x, request$name, required = is.null(labels$group))
  if (is.null(labels$group)) {
    check_clustered(result)
  }
  input <- read_expression(x, result, request$assay, request$layer, data)
  given <- function(values, arg) {
    if (!is.null(values)) {
      read_labels(input$source, values, input$n_input, input$spot_names, arg)[input$fitted]
    }
  }
  input$domain <- given(labels$group, "group") %||% result$domain[input$spots]
  c(input, list(sample = given(labels$sample, request$sample_arg), element = labels$element))
}

# The section of each of the modality's spots. It is read only when needed, as that takes time.
labelled_sections <- function(input) {
  if (!is.null(input$sample)) {
    return(input$sample)
  }
  sample <- drop_levels(domain_sections(input$x, input$result)[input$spots])
  if (!is.null(input$element)) {
    # Two elements of a cohort are never one section, whatever their own ids.
    single <- nlevels(sample) == 1
    levels(sample) <- if (single) input$element else paste(input$element, levels(sample), sep = ".")
  }
  sample
}

cohort_sizes <- function(fit, cohort) {
  sizes <- fit$params$sections
  if (!identical(names(sizes), names(cohort$sections))) {
    abort_cantons(
      c(
        "{.arg data} must be the cohort that the fit was made from.",
        x = "Its sections are {.val {names(cohort$sections)}}.",
        x = "The fit's are {.val {names(sizes) %||% levels(fit$sample)}}."
      ),
      "mismatch"
    )
  }
  sizes
}

# Each element's own `labels`. A column's name serves for all, and a vector is cut in order.
split_labels <- function(labels, cohort, sizes, args) {
  is_vector <- !vapply(labels, function(values) is.null(values) || is_string(values), NA)
  if (any(is_vector)) {
    sizes <- sizes %||% unlist(map_sections(cohort, count_spots))
    element <- rep(seq_along(sizes), sizes)
    labels[is_vector] <- Map(function(values, arg) {
      split(read_labels(NULL, values, sum(sizes), NULL, arg), element)
    }, labels[is_vector], args[is_vector])
  }
  lapply(seq_along(cohort$sections), function(i) {
    labels[is_vector] <- lapply(labels[is_vector], `[[`, i)
    c(labels, element = names(cohort$sections)[[i]])
  })
}

count_spots <- function(section) list_spots(as_containers(section))$n
