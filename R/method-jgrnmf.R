# JGR-NMF: non-negative factors that follow space and expression.

jgrnmf_method <- function() {
  shown <- c("alpha_spatial", "alpha_expression", "sigma", "k_spatial", "algorithm")
  new_method(
    name = "jgrnmf", title = "JGR-NMF",
    settings = jgrnmf_settings, size = jgrnmf_size, fit = fit_jgrnmf,
    embed = embed_jgrnmf, describe = \(params) describe_settings(params, shown)
  )
}

jgrnmf_rank <- 20

jgrnmf_settings <- function(rank, alpha_spatial, alpha_expression, k_spatial, k_max, sigma,
                            algorithm, max_iter, tol, weighting, scaling, min_detected, start) {
  check_count(rank, max = max_rank, null = TRUE)
  check_number(alpha_spatial, 0, max_strength, auto = TRUE)
  check_number(alpha_expression, 0, max_strength)
  check_count(k_spatial, max = max_neighbours)
  check_count(k_max, 2, max_neighbours)
  check_number(sigma, -1, 1, auto = TRUE, null = TRUE)
  algorithm <- match_choice(algorithm, c("constrained", "published"))
  check_count(max_iter)
  check_number(tol, min = 0, null = TRUE)
  weighting <- match_choice(weighting, c("shared", "mutual"))
  scaling <- scaling %||% c(constrained = "blend", published = "rms")[[algorithm]]
  scaling <- match_choice(scaling, c("blend", "rms", "max"))
  check_number(min_detected, 0, 1)
  mget(names(formals()))
}

jgrnmf_size <- function(settings) {
  similar <- (settings$alpha_expression > 0) * edges_per_neighbour * settings$k_max
  list(rank = settings$rank %||% jgrnmf_rank, neighbours = settings$k_spatial + similar)
}

fit_jgrnmf <- function(study, settings, run) {
  plan <- jgrnmf_plan(study, settings$scaling, settings$min_detected)
  check_factorizable(study, resolve_recipes(settings$normalize, study, plan$recipe_for))
  views <- prepare_views(study, settings, plan, run)
  view <- views[[1]]
  params <- settings[setdiff(names(formals(jgrnmf_settings)), "start")]
  params$rank <- fitting_rank(params$rank, jgrnmf_rank, min(length(view$features), n_spots(study)))
  params$tol <- params$tol %||% jgrnmf_tolerance(params$algorithm, n_spots(study))
  algorithm <- nmf_algorithm(params, settings$start, study, length(view$features), run)

  graph <- study_graph(study, "mutual_knn", run, k = params$k_spatial)
  if (is_auto(params$alpha_spatial)) {
    params$alpha_spatial <- auto_strength(study, view, graph, run, paper = 1.5)
  }
  penalty <- penalty_term(graph, params$alpha_spatial)
  if (params$alpha_expression > 0) {
    similar <- expression_graph(expression_points(study, view, run), params, run)
    penalty <- c(penalty, penalty_term(similar$graph, params$alpha_expression))
    params["sigma"] <- list(similar$sigma)
  }

  found <- call_core(
    "nmf",
    view = central_view(study, view, params$rank, run), penalty = penalty, algorithm = algorithm,
    max_iter = params$max_iter, tol = params$tol, run = run
  )
  report_empty(empty_spots(views))
  embedding <- fill_empty(
    found$embedding, empty_spots(views), study_graph(study, "knn", run, k = params$k_spatial)
  )
  prepared <- list(study = study, views = views, graph = graph)
  clusters <- cluster_embedding(embedding, settings$n_domains, prepared, run)
  new_model(views, embedding, list(found$loadings), params, clusters, found$convergence)
}

# Past 50,000 spots the core first fits patches of the tissue, to a tenth of the tolerance.
jgrnmf_tolerance <- function(algorithm, n_spots) {
  if (algorithm == "published") 0.05 else if (n_spots > 5e4) 1e-4 else 1e-5
}

check_factorizable <- function(study, recipe) {
  name <- only_modality(study)
  way_out <- "Use raw counts, or {.fn run_graphpca} for values of both signs."
  if (recipe == "pearson") {
    abort_cantons(
      c("NMF can't use Pearson residuals, which have both signs.", i = way_out),
      "argument"
    )
  }
  check_not_negative(study$modalities[[name]], name, "NMF's input must not be negative", way_out)
}

# The algorithm as the core takes it: the published one with its first factors.
nmf_algorithm <- function(params, start, study, n_features, run) {
  rank <- params$rank
  if (!is.null(start)) {
    check_start(start, params, n_features, study$n_input)
    h <- as_double(t(start$h)[study$spots, , drop = FALSE])
    return(list(kind = "published", h = h, w = as_double(start$w)))
  }
  if (params$algorithm == "constrained") {
    return(list(kind = "constrained", rank = rank))
  }
  uniform <- \(rows) matrix(stats::runif(rows * rank), rows)
  with_run_seed(run, list(kind = "published", h = uniform(n_spots(study)), w = uniform(n_features)))
}

check_start <- function(start, params, n_features, n_input) {
  rank <- params$rank
  fits <- \(m, shape) {
    is.numeric(m) && identical(dim(m), as.integer(shape)) && all(is.finite(m), m >= 0)
  }
  valid <- is.list(start) && fits(start$w, c(n_features, rank)) && fits(start$h, c(rank, n_input))
  if (!valid || params$algorithm != "published") {
    abort_cantons(
      "{.arg start} goes with {.code algorithm = \"published\"}, and must hold non-negative matrices
       {.field w} ({n_features} x {rank}) and {.field h} ({rank} x {n_input}).",
      "argument"
    )
  }
}

embed_jgrnmf <- function(fit, study, views, run) {
  graph <- study_graph(study, "mutual_knn", run, k = fit$params$k_spatial)
  scores <- call_core(
    "nmf_scores",
    view = central_view(study, views[[1]], ncol(fit$embedding), run),
    loadings = loadings_for(fit, views)[[1]],
    penalty = penalty_term(graph, fit$params$alpha_spatial), run = run
  )
  list(embedding = fill_empty(scores, empty_spots(views), graph))
}
