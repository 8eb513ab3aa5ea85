# SMODEL: one embedding for several views, smooth over space and over an ensemble of clusterings.

smodel_method <- function() {
  new_method(
    name = "smodel", title = "SMODEL",
    settings = smodel_settings, size = smodel_size, fit = fit_smodel,
    embed = embed_smodel,
    describe = \(params) describe_settings(params, c("lambda", "beta", "k_spatial", "algorithm"))
  )
}

# The authors' number of genes, and the components to which each view is first reduced.
smodel_features <- 3000
smodel_view_rank <- 50

smodel_settings <- function(base, rank, lambda, beta, anchors, impute, algorithm, k_spatial,
                            element_weights, max_iter, tol) {
  check_count(rank, max = max_rank, null = TRUE)
  check_number(lambda, 0, max_strength, auto = TRUE, null = TRUE)
  check_number(beta, 0, 1, null = TRUE)
  check_count(anchors, max = max_rank)
  check_flag(impute)
  algorithm <- match_choice(algorithm, c("constrained", "published"))
  check_count(k_spatial, max = max_neighbours, null = TRUE)
  check_flag(element_weights)
  check_count(max_iter)
  check_number(tol, min = 0)
  mget(names(formals()))
}

smodel_size <- function(settings) {
  rank <- (settings$rank %||% smodel_rank) + 3 * tuning$rank
  list(rank = rank, neighbours = settings$k_spatial %||% (2 * tuning$neighbours))
}

fit_smodel <- function(study, settings, run) {
  bases <- read_bases(settings$base, study)
  params <- smodel_params(settings, n_spots(study), own_bases = is.null(bases))
  prepared <- prepare_smodel(study, settings, params, run)
  ensemble <- smodel_ensemble(bases, settings$n_domains, prepared, params, run)
  if (is_auto(params$lambda)) {
    params$lambda <- ensemble$spatial_strength / max(1 - params$beta, 0.1)
  }

  make_room(n_spots(study), full = TRUE)
  solve <- if (params$algorithm == "published") smodel_published else smodel_constrained
  found <- solve(prepared, ensemble, params, run)
  found$embedding <- fill_empty(found$embedding, empty_spots(prepared$views), prepared$graph)
  clusters <- by_domain <- NULL
  if (!is.null(settings$n_domains)) {
    clusters <- c(kmeans_clusters(found$embedding, ensemble$n_domains, run), ensemble["evidence"])
    check_found(clusters$labels, settings$n_domains)
    by_domain <- domain_view_weights(prepared$reduced, found, number_by_size(clusters$labels))
  }
  params[c("rank", "n_bases")] <- list(ncol(found$embedding), length(ensemble$bases))
  new_model(
    prepared$views, found$embedding, found$loadings[seq_along(prepared$views)], params, clusters,
    convergence = found$convergence, view_weights = found$view_weights,
    error_weights = found$error_weights, domain_view_weights = by_domain
  )
}

smodel_params <- function(settings, n_spots, own_bases) {
  unused <- c("base", if (settings$algorithm != "published") "anchors")
  given <- Filter(Negate(is.null), settings[setdiff(names(formals(smodel_settings)), unused)])
  utils::modifyList(smodel_defaults(settings$algorithm, n_spots, own_bases), given)
}

# list(study, views, graph), with `all_views` (the imputed one too), those `reduced`, and `priors`.
prepare_smodel <- function(study, settings, params, run) {
  plan <- new_plan(
    n_features = smodel_features, rank_by = feature_variances, scaling = "z",
    min_detected = seen_often(study),
    scaling_as_given = if (params$algorithm == "constrained") "centre"
  )
  views <- prepare_views(study, settings, plan, run)
  report_empty(empty_spots(views))
  all_views <- c(views, if (params$impute) impute_first_rna(study, views, params$k_spatial, run))
  rank <- max(params$rank, smodel_view_rank)
  reduced <- lapply(all_views, \(view) reduce_view(study, view, rank, run))
  graph <- study_graph(study, "knn", run)
  list(
    study = study, views = views, graph = graph, all_views = all_views, reduced = reduced,
    priors = view_priors(reduced, graph, run)
  )
}

# As a named list of one view.
impute_first_rna <- function(study, views, k, run) {
  is_rna <- vapply(study$modalities, \(modality) modality$kind == "rna", logical(1))
  view <- views[[which.max(is_rna)]]
  check_not_negative(
    study$modalities[[view$name]], view$name, "Values to impute must not be negative",
    "Set {.code impute = FALSE}."
  )
  rlang::set_names(list(with_imputation(study, view, k, run)), paste0(view$name, "_imputed"))
}

# Eq. 24 with the fit's loadings and weights. New spots have no base clusterings, so only the
# spatial graph smooths them.
embed_smodel <- function(fit, study, views, run) {
  penalty <- smodel_penalty(study, fit$params, run)
  scores <- project_like(fit, study, views, study_graph(study, "knn", run), run)
  if (fit$params$algorithm == "constrained") {
    return(list(embedding = smooth_over(scores, penalty, run, exact = TRUE)))
  }
  loadings <- all_loadings(fit)
  coupling <- Map(`*`, lapply(loadings, crossprod), fit$error_weights[seq_along(loadings)])
  axes <- eigen(Reduce(`+`, coupling), symmetric = TRUE)
  shifts <- pmax(axes$values, 1e-14 * axes$values[[1]], 1e-30)
  targets <- sweep(scores %*% axes$vectors, 2, shifts, `*`)
  solved <- smooth_over(targets, penalty, run, exact = TRUE, shifts = shifts)
  list(embedding = tcrossprod(solved, axes$vectors))
}
smodel_defaults <- function(algorithm, n, own_bases) {
  if (algorithm == "constrained") {
    # Bases made from the same views bring little that is new.
    list(lambda = "auto", beta = if (own_bases) 0.02 else 0.3, k_spatial = 6)
  } else if (n < 1500) {
    list(lambda = 1, beta = 0.9, k_spatial = 3)
  } else {
    list(lambda = 10, beta = 0.2, k_spatial = 12)
  }
}
