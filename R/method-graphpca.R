#' GraphPCA: principal components that are smooth over the tissue
#'
#' Minimises \eqn{\|X - ZW^T\|^2 + \lambda\,tr(Z^T L Z)} over the embedding \eqn{Z} and orthonormal
#' loadings \eqn{W}, where \eqn{L} is the Laplacian of the spatial graph, and then runs k-means on
#' \eqn{Z}. The solution is the closed form, reached without forming any spots x spots matrix.
#' `lambda = 0` is PCA.
#'
#' By default, genes seen in 20 spots or more (2% of the spots, in small tissue) become analytic
#' Pearson residuals, the 3,000 that are most significant in [spatial_genes()] are kept, and each is
#' scaled to mean zero and unit variance in each batch. Each batch's embedding is then shifted so
#' that like domains coincide, even where one section lacks some.
#'
#' @inheritParams find_domains
#' @param n_domains The number of domains, `"auto"`, or `NULL` for the embedding alone.
#' @param rank Number of components, up to 500. The default is 50.
#' @param lambda Strength of the spatial smoothing, or `"auto"` to read it from the data as
#'   [find_domains()] does.
#' @param lambda_expression Strength of smoothing over each spot's `k_expression` nearest spots in
#'   expression.
#' @param k_spatial,k_expression Number of neighbours in each graph.
#' @param refine Whether to relabel each spot once by the majority of its 15 nearest, as the
#'   authors' tutorials do.
#' @param normalize The recipe: `"pearson"` by default, or another of those in [find_domains()].
#'
#' @inherit find_domains return
#' @seealso [denoise()], [cluster_domains()], and `vignette("methods")` for the paper.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_graphpca(tissue$counts, n_domains = 4, coords = tissue$coords)
#' summary(fit)
#' score_domains(fit, tissue$domain)
run_graphpca <- function(x, n_domains = NULL, rank = NULL, lambda = 0.5, lambda_expression = 0,
                         k_spatial = 6, k_expression = 10, refine = FALSE,
                         coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                         features = NULL, normalize = NULL, graph = NULL, name = "graphpca",
                         seed = 1, threads = NULL, verbose = interactive()) {
  check_n_domains(n_domains)
  check_count(rank, max = max_rank, null = TRUE)
  check_number(lambda, 0, max_strength, auto = TRUE)
  check_number(lambda_expression, 0, max_strength)
  check_count(k_spatial, max = max_neighbours)
  check_count(k_expression, max = max_neighbours)
  check_flag(refine)
  run <- new_run(seed, threads, verbose)
  study <- start_fit(
    x, n_domains, rank %||% 50, k_spatial, coords, sample, batch, assay, layer, graph, name, run
  )

  modality <- only_modality(study)
  recipe <- resolve_recipes(normalize, study, \(kind) {
    if (kind %in% c("adt", "atac")) default_recipe(kind) else "pearson"
  })[[1]]
  spatial <- study_graph(study, "knn", k_spatial, run)
  plan <- list(
    n_features = 3000, scaling = "z", min_detected = seen_often(study),
    rank_by = if (study$unplaced) by_autocorrelation(spatial) else sparkx_evidence
  )
  view <- prepare_view(
    study, modality, recipe, resolve_features(features, study)[[modality]], plan, run
  )
  views <- rlang::set_names(list(view), modality)
  rank <- fitting_rank(rank, 50, length(view$features), study)
  if (is_auto(lambda)) {
    lambda <- auto_strength(study, view, spatial, run)
  }
  penalty <- penalty_term(spatial, lambda)
  if (lambda_expression > 0) {
    penalty <- c(
      penalty,
      similarity_penalty(study, view, rank, k_expression, lambda_expression, run)
    )
  }

  found <- find_components(study, view, rank, run, penalty, exact = TRUE)
  convergence <- list(
    converged = found$converged,
    objective = pmax(found$squared_norm - found$traces, 0)
  )
  warn_unconverged(convergence)
  report_empty(empty_spots(views))
  embedding <- fill_empty(found$scores, empty_spots(views), spatial)
  if (recipe != "none") {
    embedding <- align_batches(
      embedding, study$batch, run, removed_by_centring(views, list(found$loadings))
    )
  }
  clusters <- cluster_fit(embedding, n_domains, study, views, spatial, run)
  if (refine && !is.null(clusters)) {
    clusters$labels <- majority_vote(
      clusters$labels,
      study_graph(study, "distances", vote_neighbours, run)
    )
  }
  model <- list(embedding = embedding, loadings = list(found$loadings), convergence = convergence)
  params <- mget(c("rank", "lambda", "lambda_expression", "k_spatial", "k_expression", "refine"))
  write_fit(x, new_fit("graphpca", study, views, model, clusters, params, name, run))
}

similarity_penalty <- function(study, view, rank, k, weight, run) {
  if (!is.null(study$cohort)) {
    abort_cantons(
      c(
        "{.arg lambda_expression} must be 0 for a cohort.",
        i = "Its edges would join sections that are never loaded together."
      ),
      "argument"
    )
  }
  distances <- expression_distances(find_components(study, view, rank, run)$scores, k, run)
  penalty_term(weigh_neighbours(distances, k, NULL, "average", run), weight)
}
