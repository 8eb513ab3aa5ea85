# The life of a fit: what the four fitting functions do before and after their own method.

# Checks the shared arguments and reads `x`. `rank` and `neighbours` size the job.
start_fit <- function(x, n_domains, rank, neighbours, coords, sample, batch, assay, layer, graph,
                      name, run) {
  check_result_name(x, name)
  if (!is_cohort(x)) {
    check_memory(fit_bytes(list_spots(as_containers(x))$n, rank, neighbours))
  }
  study <- open_study(x, coords, sample, batch, assay, layer, graph, run)
  study$bytes <- fit_bytes(n_spots(study), rank, neighbours)
  check_memory(study$bytes)
  check_enough_spots(n_domains, study$coords, study$modalities[[1]]$raw$totals)
  study
}

# `model` is list(embedding, loadings, convergence), with a loadings matrix for each of `views`.
# `clusters` is list(labels, confidence, evidence), or NULL.
new_fit <- function(method, study, views, model, clusters, params, name, run) {
  components <- paste0(name, "_", seq_len(ncol(model$embedding)))
  embedding <- in_input_order(model$embedding, study)
  dimnames(embedding) <- list(study$spot_names, components)
  label <- \(loadings, view) structure(loadings, dimnames = list(view$features, components))
  loadings <- rlang::set_names(Map(label, model$loadings, views), names(views))
  domains <- as_domain_fields(clusters, study)
  model$convergence$iterations <- length(model$convergence$objective)
  normalize <- vapply(views, `[[`, character(1), "recipe")
  shared <- list(
    name = name, n_domains = if (!is.null(clusters)) nlevels(domains$domain),
    normalize = if (length(views) == 1) unname(normalize) else normalize,
    features = unname(vapply(loadings, nrow, integer(1))), own_graph = !is.null(study$graph),
    seed = run$seed, y_down = study$y_down, sections = study$sections
  )
  fit <- list(
    domain = domains$domain, confidence = domains$confidence, embedding = embedding,
    loadings = if (length(views) == 1) loadings[[1]] else loadings,
    coords = in_input_order(study$coords, study) * if (study$unplaced) NA else 1,
    sample = in_input_order(study$sample, study), preprocessing = lapply(views, view_record),
    view_weights = model$view_weights %||% rlang::set_names(1, names(views)),
    domain_view_weights = model$domain_view_weights, error_weights = model$error_weights %||% 1,
    place = in_input_order(seq_len(n_spots(study)), study),
    sharp = if (!is.null(model$sharp)) in_input_order(model$sharp, study),
    broad = if (!is.null(model$broad)) in_input_order(model$broad, study),
    evidence = clusters$evidence, params = c(params, shared, study$reading),
    convergence = model$convergence, method = method, format_version = 1L
  )
  structure(fit, class = "cantons_fit")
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

number_by_size <- function(labels) {
  seen <- unique(labels)
  match(labels, seen[order(-tabulate(labels)[seen])])
}

warn_unconverged <- function(convergence) {
  if (!convergence$converged) {
    inform_cantons(
      "The fit stopped after {length(convergence$objective)} iteration{?s}, before it converged.",
      "unconverged"
    )
  }
}

all_loadings <- function(fit) {
  if (is.list(fit$loadings)) {
    fit$loadings
  } else {
    rlang::set_names(list(fit$loadings), names(fit$preprocessing))
  }
}
