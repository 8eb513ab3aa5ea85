# Runs `fun(input, settings)` on `x`, or on each section of a cohort, and gives a list of the
# results. `input` is read_expression()'s, with a `domain` for each of the modality's spots.
# `labels` holds the user's `group` and `sample`. `request` is a values_request().
map_labelled <- function(x, labels, request, fun, settings) {
  if (is_cohort(x) && inherits(request$name, "cantons_fit")) {
    fit <- request$name
    request[c("name", "data")] <- list(NULL, x)
    return(map_labelled(fit, labels, request, fun, settings))
  }
  check_data(x, request$data)
  cohort <- request$data %||% x
  if (!is_cohort(cohort)) {
    return(list(fun(read_labelled(x, labels, request), settings)))
  }
  sizes <- fit <- NULL
  if (!is.null(request$data)) {
    # Each worker gets its own part of the fit's labels, and never the fit.
    fit <- open_fit(x)
    sizes <- cohort_sizes(fit, cohort)
    labels$group <- labels$group %||% read_domains(fit, request$name)$domain
    labels$sample <- labels$sample %||% fit$sample
    request[c("name", "data", "saved")] <- list(NULL, NULL, fit$reading)
  }
  each <- split_labels(labels, cohort, sizes, c("group", request$sample_arg))
  if (!is.null(fit)) {
    rows <- split(seq_len(sum(sizes)), rep(seq_along(sizes), sizes))
    each <- Map(\(labels, rows) c(labels, list(witness = fit_witness(fit, rows))), each, rows)
  }
  answers <- map_sections(cohort, run_labelled, request, fun, settings, each = each)
  check_one_labelling(lapply(answers, `[[`, "labelling"))
  lapply(answers, `[[`, "value")
}

# Which result and which values an analysis reads. The user knows `sample` as `sample_arg`. With
# `raw`, the counts of the fit's assay are read, whichever layer was fitted.
values_request <- function(name, data, assay, layer, sample_arg = "sample", raw = FALSE) {
  mget(names(formals()))
}

run_labelled <- function(section, labels, request, fun, settings) {
  input <- read_labelled(section, labels, request)
  if (isFALSE(has_same_depths(section, labels$witness))) {
    abort_other_spots("data", "counts")
  }
  list(value = fun(input, settings), labelling = if (is.null(labels$group)) input$result$labelling)
}

read_labelled <- function(x, labels, request) {
  result <- find_result(x, request$name, required = is.null(labels$group), labelled = TRUE)
  if (is.null(labels$group)) {
    check_clustered(result)
  }
  saved <- request$saved %||% result$fit$reading
  if (request$raw && !is.null(saved)) {
    saved$layer[] <- NA
  }
  input <- read_expression(x, result, request$assay, request$layer, request$data, saved = saved)
  given <- function(read, values, arg) {
    if (!is.null(values)) read(input$source, values, input_spots(input), arg)[input$fitted]
  }
  input$domain <- given(read_labels, labels$group, "group") %||% result$domain[input$spots]
  sample <- given(read_sections, labels$sample, request$sample_arg)
  c(input, list(sample = sample, element = labels$element))
}

# The section of each of the modality's spots. It is read only when needed, as that takes time.
labelled_sections <- function(input) {
  if (!is.null(input$sample)) {
    return(input$sample)
  }
  sample <- drop_levels(domain_sections(input$x, input$result)[input$spots])
  if (is.null(input$element)) sample else name_element_sections(sample, input$element)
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
      read <- if (arg == "group") read_labels else read_sections
      split(read(NULL, values, spot_set(NULL, sum(sizes)), arg), element)
    }, labels[is_vector], args[is_vector])
  }
  lapply(seq_along(cohort$sections), function(i) {
    labels[is_vector] <- lapply(labels[is_vector], `[[`, i)
    c(labels, element = names(cohort$sections)[[i]])
  })
}

count_spots <- function(section) list_spots(as_containers(section))$n

# The fewest spots that a domain needs for a test or a trajectory.
min_domain_size <- 3

inform_too_small <- function(domains) {
  if (length(domains) > 0) {
    inform_cantons("Skipping domain{?s} {.val {domains}}: too few spots to compare.", "skipped")
  }
}
