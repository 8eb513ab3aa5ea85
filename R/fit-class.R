# A fit: a model in the order of the input, with the record of how that input was read.

new_fit <- function(method, study, model, name) {
  views <- model$views
  components <- paste0(name, "_", seq_len(ncol(model$loadings[[1]])))
  place <- study_rows(study)
  embedding <- named_rows(
    model$embedding, place, list(study$spot_names, components[seq_len(ncol(model$embedding))])
  )
  label <- \(record, loadings) structure(loadings, dimnames = list(record$features, components))
  loadings <- Map(label, model$records, model$loadings)
  domains <- as_domain_fields(doubt_empty(model$clusters, empty_spots(views)), study)
  fit <- list(
    domain = domains$domain, confidence = domains$confidence, embedding = embedding,
    loadings = if (length(views) == 1) loadings[[1]] else loadings,
    coords = take_rows(study$coords, place) * if (study$unplaced) NA else 1,
    sample = take_rows(study$sample, place), batch = take_rows(study$batch, place),
    depth = take_rows(study$modalities[[1]]$raw$totals, place), place = place,
    pictures = lapply(model$pictures, take_rows, place),
    reading = study$reading, preprocessing = model$records, encoder = model$encoder,
    batch_effects = batch_report(study, views[[1]]),
    view_weights = model$view_weights, domain_view_weights = model$domain_view_weights,
    error_weights = model$error_weights, evidence = model$clusters$evidence,
    params = fit_params(study, model, name, domains$domain),
    convergence = c(model$convergence, iterations = length(model$convergence$objective)),
    found = NULL, method = method, format_version = format_version
  )
  structure(c(fit, id = labelling_id(fit)), class = "cantons_fit")
}

fit_params <- function(study, model, name, domain) {
  normalize <- vapply(model$views, `[[`, character(1), "recipe")
  shared <- list(
    name = name, n_domains = if (!is.null(domain)) nlevels(domain),
    normalize = if (length(normalize) == 1) unname(normalize) else normalize,
    features = unname(vapply(model$loadings, nrow, integer(1))), y_down = study$y_down,
    sections = study$sizes
  )
  reading <- study$reading[c("assay", "layer", "coords", "sample", "batch", "own_graph")]
  c(model$params[setdiff(names(model$params), c(names(shared), names(reading)))], shared, reading)
}

# Domains are numbered from the largest down, so that their numbers mean the same in every run.
as_domain_fields <- function(clusters, study) {
  if (is.null(clusters)) {
    return(NULL)
  }
  labels <- number_by_size(clusters$labels)
  list(
    domain = in_input_order(new_factor(labels, as.character(seq_len(max(labels)))), study),
    confidence = in_input_order(clusters$confidence, study)
  )
}

spot_fields <- c(
  "domain", "confidence", "embedding", "coords", "sample", "batch", "depth", "place", "pictures",
  "found"
)

# The fit on some of its spots. An NA row gives an unfitted spot.
slice_fit <- function(fit, rows) {
  if (identical(rows, seq_len(nrow(fit$embedding)))) {
    return(fit)
  }
  slice <- function(field) {
    if (is.list(field)) {
      return(lapply(field, slice))
    }
    if (is.matrix(field)) take_rows(field, rows) else field[rows]
  }
  fit[spot_fields] <- lapply(unclass(fit)[spot_fields], slice)
  fit$sample <- drop_levels(fit$sample)
  fit$params["sections"] <- list(NULL)
  fit
}

# The whole fit again, if these are its parts.
stack_fits <- function(fits) {
  fit <- fits[[1]]
  if (!all(vapply(fits, \(part) identical(part$loadings, fit$loadings), logical(1)))) {
    return(NULL)
  }
  stack <- function(...) {
    if (is.list(..1)) {
      return(Map(stack, ...))
    }
    if (is.matrix(..1)) stack_rows(list(...)) else stack_values(list(...))
  }
  if (length(fits) > 1) {
    fit[spot_fields] <- lapply(spot_fields, \(field) do.call(stack, lapply(fits, `[[`, field)))
  }
  fit
}

format_version <- 2L

# Six digits that differ between two sets of labels which don't mean the same.
labelling_id <- function(result) {
  first <- unname(utils::head(result$embedding, 50))
  hash <- rlang::hash(list(as.integer(result$domain), unname(result$confidence), first))
  100000L + strtoi(substr(hash, 1, 7), 16L) %% 900000L
}

fit_spots <- function(fit, label = "the fit") {
  spot_set(rownames(fit$embedding), nrow(fit$embedding), label)
}

# NULL for a large cohort, whose fit keeps an embedding without columns.
fit_embedding <- function(fit) if (ncol(fit$embedding) > 0) fit$embedding

embedding_hint <- c(
  i = "{.fn predict} gives the embedding of one section, and
       {.code options(cantons.embedded_spots = Inf)} keeps all of it when fitting."
)
