# Applying a fit to a study's spots: the one step behind predict(), large tissue and a cohort's
# workers.

# The fit without its spots, but with the `known` ones from which others are labelled.
fit_model <- function(fit) {
  model <- slice_fit(fit, integer())
  model$known <- fit$known %||% if (!is.null(fit$domain)) known_spots(fit)
  model
}

# list(points, labels), with some spots of every domain.
known_spots <- function(fit) {
  labelled <- order(replace(fit$place, is.na(fit$domain), NA), na.last = NA)
  spots <- even_sample(labelled, tuning$whole_spots)
  spots <- union(spots, labelled[!duplicated(fit$domain[labelled])])
  points <- fit$pictures$labelled %||% fit$embedding
  list(points = unname(points[spots, , drop = FALSE]), labels = as.character(fit$domain[spots]))
}

# The fit of a study under a fit_model(). `how` says whether its values are `comparable` as they
# are, whether the tissue `is_new` to the model, and whether to `drop_embedding`.
label_study <- function(model, study, how, run) {
  # The centred log ratio needs every feature.
  selected <- Filter(\(record) record$recipe != "clr", model$preprocessing)
  study <- hold_features(study, lapply(selected, `[[`, "features"))
  views <- recall_views(model, study, run, how$comparable)
  empty <- empty_spots(views)
  report_empty(empty)
  make_room(n_spots(study))
  found <- method_named(model$method)$embed(model, study, views, run)
  clusters <- if (!is.null(model$domain)) {
    doubt_empty(label_like(model, found, how$is_new, run), empty)
  }
  if (isTRUE(how$drop_embedding)) {
    found <- list(embedding = matrix(0, n_spots(study), 0))
    study["spot_names"] <- list(NULL)
  }
  embedded <- new_model(
    views, found$embedding, all_loadings(model), model$params,
    view_weights = model$view_weights, error_weights = model$error_weights,
    pictures = found$pictures, encoder = model$encoder, records = model$preprocessing
  )
  fit <- new_fit(model$method, study, embedded, model$params$name)
  if (!is.null(clusters)) {
    fit$domain <- new_factor(clusters$labels[fit$place], levels(model$domain))
    fit$confidence <- clusters$confidence[fit$place]
    fit$params$n_domains <- nlevels(model$domain)
  }
  # The labels mean what the model's do.
  fit$id <- model$id
  fit
}

# list(labels, confidence), by the kind of rule that made the model's own domains. In tissue that
# `is_new`, spots are less sure the further they lie from any that it saw.
label_like <- function(model, found, is_new, run) {
  labels <- match(model$known$labels, levels(model$domain))
  known <- list(
    points = take_rows(model$known$points, which(!is.na(labels))), labels = labels[!is.na(labels)]
  )
  points <- found$embedding
  if (model$params$method %in% c("consensus", "gmm")) {
    clusters <- discriminate(points, known, found$graph, run)
  } else {
    clusters <- nearest_centres(points, group_means(known$points, known$labels), run)
    clusters$labels <- sort(unique(known$labels))[clusters$labels]
  }
  if (is_new) {
    clusters$confidence <- clusters$confidence * familiarity(points, clusters$labels, known, run)
  }
  clusters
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
