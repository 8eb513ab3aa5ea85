# GraphPCA: principal components that are smooth over the tissue.

graphpca_method <- function() {
  new_method(
    name = "graphpca", title = "GraphPCA",
    settings = graphpca_settings, fit = fit_graphpca, embed = embed_graphpca,
    size = function(settings) {
      list(rank = settings$rank %||% graphpca_rank, neighbours = settings$k_spatial)
    },
    describe = \(params) describe_settings(params, c("lambda", "lambda_expression", "k_spatial"))
  )
}

# The authors' values.
graphpca_rank <- 50
graphpca_features <- 3000

graphpca_settings <- function(rank, lambda, lambda_expression, k_spatial, k_expression, refine) {
  check_count(rank, max = max_rank, null = TRUE)
  check_number(lambda, 0, max_strength, auto = TRUE)
  check_number(lambda_expression, 0, max_strength)
  check_count(k_spatial, max = max_neighbours)
  check_count(k_expression, max = max_neighbours)
  check_flag(refine)
  mget(names(formals()))
}

fit_graphpca <- function(study, settings, run) {
  only_modality(study)
  graph <- study_graph(study, "knn", run, k = settings$k_spatial)
  views <- prepare_views(study, settings, graphpca_plan(study, graph), run)
  view <- views[[1]]
  params <- settings[names(formals(graphpca_settings))]
  params$rank <- fitting_rank(
    params$rank, graphpca_rank, min(length(view$features), n_spots(study))
  )
  if (is_auto(params$lambda)) {
    params$lambda <- auto_strength(study, view, graph, run, paper = 0.5)
  }
  penalty <- c(penalty_term(graph, params$lambda), similarity_penalty(study, view, params, run))

  found <- find_components(study, view, params$rank, run, penalty, exact = TRUE)
  report_empty(empty_spots(views))
  embedding <- fill_empty(found$scores, empty_spots(views), graph)
  prepared <- list(study = study, views = views, graph = graph)
  clusters <- cluster_embedding(embedding, settings$n_domains, prepared, run)
  if (params$refine && !is.null(clusters)) {
    clusters <- refine_clusters(clusters, study, run)
  }
  objective <- pmax(found$squared_norm - found$traces, 0)
  new_model(
    views, embedding, list(found$loadings), params, clusters,
    convergence = list(converged = found$converged, objective = objective)
  )
}

graphpca_plan <- function(study, graph) {
  new_plan(
    n_features = graphpca_features, scaling = "z", min_detected = seen_often(study),
    rank_by = if (study$unplaced) by_autocorrelation(graph) else sparkx_evidence,
    recipe_for = \(kind) if (default_recipe(kind) == "log") "pearson" else default_recipe(kind)
  )
}

similarity_penalty <- function(study, view, params, run) {
  if (params$lambda_expression == 0) {
    return(list())
  }
  if (is_cohort_study(study)) {
    abort_cantons(
      c(
        "{.arg lambda_expression} must be 0 for a cohort.",
        i = "Its edges would join sections that are never loaded together."
      ),
      "argument"
    )
  }
  scores <- find_components(study, view, min(params$rank, n_spots(study)), run)$scores
  distances <- expression_distances(scores, params$k_expression, run)
  similar <- weigh_neighbours(distances, params$k_expression, sigma = NULL, "average", run)
  penalty_term(similar, params$lambda_expression)
}

embed_graphpca <- function(fit, study, views, run) {
  params <- fit$params
  graph <- study_graph(study, "knn", run, k = params$k_spatial)
  penalty <- penalty_term(graph, params$lambda)
  if (!is_cohort_study(study)) {
    params$rank <- min(params$rank, length(views[[1]]$features))
    penalty <- c(penalty, similarity_penalty(study, views[[1]], params, run))
  }
  scores <- project_like(fit, study, views, graph, run)
  list(embedding = smooth_over(scores, penalty, run, exact = TRUE))
}
