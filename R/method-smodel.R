#' SMODEL: one map from several modalities
#'
#' Finds one embedding \eqn{P} for all views \eqn{X_v} by minimising
#' \eqn{\sum_v \alpha_v \|X_v - B_v P\|^2 + \lambda\,tr(P (\beta L_E + (1 - \beta) L_M) P^T)}, and
#' then runs k-means on it. \eqn{E} is an ensemble of base clusterings, weighted spot by spot, and
#' \eqn{M} the pointwise mutual information of the spatial graph. The view weights \eqn{\alpha_v}
#' are learned. Time and memory are linear in the number of spots.
#'
#' @inheritParams find_domains
#' @param base Base clusterings from any tool: the names of metadata columns, or a data frame with a
#'   row for each spot. `NA` is allowed. With `NULL` they are made as in [find_domains()].
#' @param rank Size of the embedding, up to 500. The default is 20.
#' @param lambda Strength of the two graphs together. By default it is `"auto"`, read from the data
#'   as in [find_domains()]. For `"published"` it is the authors' 10, or 1 below 1,500 spots.
#' @param beta The ensemble's share of that strength. The default is 0.3 with your own `base`, and
#'   otherwise 0.02. For `"published"` it is the authors' 0.2, or 0.9 below 1,500 spots.
#' @param anchors For `"published"`, the number of anchors in each view.
#' @param impute Whether to add the first RNA modality, with its zeros imputed, as a further view.
#' @param algorithm `"published"` is the paper's anchor concept factorization, whose objective has
#'   no minimum. `"constrained"` makes the weighted loadings orthonormal, and scales each view and
#'   each graph so that their sizes and units do not matter. It also discounts views without a
#'   spatial pattern, and base clusterings that do not follow the tissue.
#' @param k_spatial Number of spatial neighbours. The default is 6. For `"published"` it is the
#'   authors' 12, or 3 below 1,500 spots.
#' @param element_weights Whether to weigh each base clustering spot by spot. With `FALSE` the
#'   ensemble is the plain co-association.
#' @param max_iter,tol The most iterations, and the relative change of the objective at which to
#'   stop.
#'
#' @inherit find_domains return
#' @seealso [denoise()] for imputed and pseudo-expression, and `vignette("multi-omics")`.
#' @export
#' @examples
#' tissue <- simulate_tissue(modalities = "adt")
#' fit <- run_smodel(list(rna = tissue$counts, adt = tissue$adt), 4, coords = tissue$coords)
#' summary(fit)
run_smodel <- function(x, n_domains = "auto", base = NULL, rank = NULL, lambda = NULL, beta = NULL,
                       anchors = 100, impute = FALSE, algorithm = c("constrained", "published"),
                       k_spatial = NULL, element_weights = TRUE, max_iter = 50, tol = 1e-4,
                       coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                       features = NULL, normalize = NULL, graph = NULL, name = "smodel", seed = 1,
                       threads = NULL, verbose = interactive()) {
  check_n_domains(n_domains)
  check_count(rank, max = max_rank, null = TRUE)
  check_number(lambda, 0, max_strength, auto = TRUE, null = TRUE)
  check_number(beta, 0, 1, null = TRUE)
  check_count(anchors, max = max_rank)
  check_flag(impute)
  algorithm <- match_choice(algorithm)
  check_count(k_spatial, max = max_neighbours, null = TRUE)
  check_flag(element_weights)
  check_count(max_iter)
  check_number(tol, min = 0)
  run <- new_run(seed, threads, verbose)
  study <- start_fit(
    x, n_domains, (rank %||% 20) + 60, k_spatial %||% 12, coords, sample, batch, assay, layer,
    graph, name, run
  )
  bases <- read_bases(x, base, study)
  given <- Filter(Negate(is.null), mget(c("lambda", "beta", "k_spatial")))
  params <- c(
    utils::modifyList(smodel_defaults(algorithm, n_spots(study), is.null(bases)), given),
    mget(c(
      "algorithm",
      if (algorithm == "published") "anchors",
      "impute",
      "element_weights",
      "max_iter",
      "tol"
    ))
  )

  plan <- list(
    n_features = 3000, rank_by = feature_variances, scaling = "pooled",
    min_detected = seen_often(study), scaling_as_given = if (algorithm == "constrained") "centre"
  )
  views <- prepare_views(study, normalize, features, plan, run)
  report_recipes(views, run)
  report_empty(empty_spots(views))
  all_views <- c(views, if (impute) imputed_view(study, views, params$k_spatial, run))
  reduced <- lapply(all_views, \(view) reduce_view(study, view, max(rank, 50), run))
  spatial <- study_graph(study, "knn", 6, run)
  priors <- view_priors(reduced, spatial)
  ensemble <- smodel_ensemble(bases, n_domains, study, views, reduced, priors, spatial, params, run)
  if (is_auto(params$lambda)) {
    params$lambda <- ensemble$spatial_strength / max(1 - params$beta, 0.1)
  }

  make_room(study)
  solve <- if (algorithm == "published") smodel_published else smodel_constrained
  model <- solve(study, all_views, reduced, priors, ensemble, rank, params, run)
  warn_unconverged(model$convergence)
  model$embedding <- fill_empty(model$embedding, empty_spots(views), spatial)
  clusters <- NULL
  if (!is.null(n_domains)) {
    clusters <- c(kmeans_clusters(model$embedding, ensemble$n_domains, run), ensemble["evidence"])
    check_found(clusters$labels, ensemble$n_domains, n_domains)
    model$domain_view_weights <- domain_view_weights(
      reduced, model, number_by_size(clusters$labels)
    )
  }
  model$loadings <- model$loadings[seq_along(views)]
  params[c("rank", "n_bases")] <- list(ncol(model$embedding), length(ensemble$bases))
  write_fit(x, new_fit("smodel", study, views, model, clusters, params, name, run))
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

report_recipes <- function(views, run) {
  if (run$verbose) {
    inform_cantons("Normalising {describe_recipes(lapply(views, view_record))}.", "recipes")
  }
}
