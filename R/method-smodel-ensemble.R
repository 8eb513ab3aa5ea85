# SMODEL's base clusterings: the user's or the package's own, and how far each is trusted.

# A list of labels over the study's spots, counted from one, or NULL.
read_bases <- function(base, study) {
  if (is.null(base)) {
    return(NULL)
  }
  columns <- base_columns(study$source, base, study)
  if (length(columns) == 0 || length(columns) > max_bases) {
    abort_argument(base, "base", "from 1 to 500 clusterings")
  }
  read <- function(labels, name) {
    labels <- read_labels(NULL, labels, input_spots(study), paste0("base$", name))[study$spots]
    match(labels, unique(labels[!is.na(labels)]))
  }
  Map(
    read, columns,
    ifelse(nzchar(rlang::names2(columns)), rlang::names2(columns), seq_along(columns))
  )
}

base_columns <- function(x, base, study) {
  if (is.character(base) && is.null(dim(base)) && length(base) != study$n_input && !is_cohort(x)) {
    return(lapply(rlang::set_names(base), \(column) read_column(x, column)))
  }
  if (is_label_vector(base)) {
    return(list(base))
  }
  if (is.null(dim(base)) && !is.list(base)) {
    abort_argument(base, "base", "names of metadata columns, or a data frame of labels")
  }
  if (is.null(dim(base))) {
    base
  } else {
    lapply(table_columns(base), stats::setNames, explicit_row_names(base))
  }
}

# list(bases, trust, tau, n_domains, evidence, spatial_strength).
smodel_ensemble <- function(bases, n_domains, prepared, params, run) {
  study <- prepared$study
  graph <- prepared$graph
  # Made only if something below needs them.
  delayedAssign("pictures", {
    measured <- with_typical_counts(study, molecules(study, prepared$views[[1]]))
    new_pictures(measured, learn_encoder(study, prepared$views, graph, run), graph, run)
  })
  choice <- if (!is.null(n_domains)) {
    resolve_n_domains(n_domains, pictures, prepared, run)
  } else if (is.null(bases)) {
    choose_n_domains(pictures, "auto", run)
  } else {
    sizes <- vapply(bases, max, numeric(1), 1, na.rm = TRUE)
    list(n_domains = min(round(stats::median(sizes)), max_domains))
  }
  k <- choice$n_domains
  if (is.null(bases) || is_auto(params$lambda)) {
    chosen <- choose_bases(pictures, k, run, count = smodel_bases)
    bases <- bases %||% chosen$bases
    # The graph that this strength goes with has a mean degree of one, not six.
    unit <- tuning$neighbours * pictures$strengths[[pictures$graded[[1]]]]
    kind <- if (chosen$is_distinct) "distinct" else "graded"
    choice$spatial_strength <- unit * smodel_units[[kind]]
  }
  trust <- rep(1, length(bases))
  if (params$algorithm == "constrained") {
    trust <- pmax(coherence(bases, graph, run), 1e-3)^2
  }
  # The size of a spot's neighbourhood in the ensemble, from the authors' code.
  tau <- max(floor(0.556 * n_spots(study) / (k + 1)), 1)
  c(choice, list(bases = bases, trust = trust, tau = if (params$element_weights) tau))
}

# The ensemble's cost grows with its bases, and the ensemble smooths too.
smodel_bases <- 24
smodel_units <- c(distinct = 0.75, graded = 2.5)
