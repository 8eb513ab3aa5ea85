# Writing results into objects.

# `x` with the fit written into it. Matrices and cohorts have no place for one, and give the fit.
write_fit <- function(x, fit, own = own_positions(as_containers(x), fit)) {
  if (!holds_objects(x)) {
    return(fit)
  }
  name <- fit$params$name
  check_result_name(x, name)
  force(own)
  if (!is_object(x)) {
    fit <- keep_colours(fit)
  }
  keeps_sections <- isTRUE(fit$reading$sample_given) && !has_own_sections(as_containers(x), fit)
  if (keeps_sections) {
    fit$reading$sample_column <- result_columns(name)[["sample"]]
  }
  update_objects(x, function(object, rows) {
    part <- slice_fit(fit, rows)
    reduction <- list(
      name = name, embedding = fit_embedding(part), loadings = all_loadings(part)[[1]],
      assay = part$reading$assay
    )
    labels <- c(part[c("domain", "confidence")], list(key = spot_keys(fit$id, seq_along(rows))))
    labels$sample <- if (keeps_sections) part$sample
    set_result(
      container_set_reduction(object, reduction), name, list(fit = part, own = own), labels
    )
  })
}

# Writes `labels`, a list(domain, confidence, method), alone. `from` names the result, and
# `reduction` the embedding, behind them.
write_domains <- function(x, name, labels, from = NULL, reduction = NULL) {
  check_result_name(x, name, reduction = FALSE)
  id <- labelling_id(labels)
  colours <- labels$colours %||% if (is_arranged(labels$domain)) {
    result <- find_result(x, from, required = FALSE)
    embedding <- if (is.null(reduction)) result$embedding else read_reduction(x, reduction)
    labelling_colours(labels$domain, domain_positions(x, result), embedding)
  }
  update_objects(x, function(object, rows) {
    entries <- read_record(object)$entries
    entry <- entries[[name]]
    places <- if (is.null(entry$fit)) seq_along(rows) else fit_rows(object, entry$fit)
    if (is.null(entry$fit)) {
      source <- entries[[from %||% name]]
      entry <- list(
        from = source$from %||% from,
        reduction = reduction %||% source$reduction %||% from
      )
    }
    entry$method <- labels$method
    entry$colours <- colours
    entry$matches <- NULL
    own <- list(domain = labels$domain[rows], confidence = labels$confidence[rows])
    own$sample <- container_columns(object)[[result_columns(from %||% name)[["sample"]]]]
    set_result(object, name, entry, c(own, list(key = spot_keys(id, places))))
  })
}

# Applies update(object, its rows among all spots) to an object, or to each in a list.
update_objects <- function(x, update) {
  containers <- as_containers(x)
  spots <- list_spots(containers)
  updated <- Map(update, containers, by_container(seq_len(spots$n), spots))
  if (is_object(x)) updated[[1]] else updated
}

# `labels` is list(domain, confidence, key, sample).
set_result <- function(object, name, entry, labels) {
  record <- read_record(object)
  # The entries stay in the order in which they were last written.
  record$entries[[name]] <- NULL
  record$entries[[name]] <- entry
  record$latest <- name
  # Always both or neither: the pair marks a result after merge() has dropped the record.
  if (!is.null(labels$domain) && is.null(labels$confidence)) {
    labels$confidence <- rep(NA_real_, length(labels$domain))
  }
  names <- result_columns(name)
  columns <- lapply(names(names), \(part) unname(labels[[part]]))
  container_set_results(object, record, rlang::set_names(columns, names))
}

# Stops if a result called `name` would overwrite anything in `x` but an earlier result.
check_result_name <- function(x, name, reduction = TRUE) {
  check_string(name)
  if (!holds_objects(x)) {
    return(invisible())
  }
  for (object in as_containers(x)) {
    valid <- container_valid_name(object, name)
    if (reduction && valid != name) {
      abort_cantons(
        c(
          "{.arg name} must be a syntactic name for a Seurat object, not {.val {name}}.",
          i = "Seurat can't subset a reduction of that name. {.val {valid}} would do."
        ),
        "argument"
      )
    }
    clash <- name_clashes(object, name, reduction)
    if (length(clash) > 0) {
      abort_cantons(
        c(
          "Can't store a result as {.val {name}}: {.arg x} already has {.val {clash}}, which
           cantons did not make.",
          i = "Choose another {.arg name}, or rename what is there."
        ),
        "name_taken"
      )
    }
  }
}

name_clashes <- function(object, name, reduction) {
  record <- container_record(object)
  if (!is.null(record) && !inherits(record, "cantons_record")) {
    return("cantons")
  }
  entry <- record$entries[[name]]
  columns <- intersect(result_columns(name), names(container_columns(object)))
  # Naming the domains of a merged object leaves an entry with their colours alone.
  merged <- !any(c("fit", "from") %in% names(entry)) &&
    all(result_columns(name)[c("domain", "confidence")] %in% columns)
  ours <- (merged || !is.null(entry$fit)) && name %in% container_reduction_names(object)
  c(
    if (is.null(entry) && !merged) columns,
    if (reduction && !ours) intersect(name, container_taken_names(object))
  )
}
