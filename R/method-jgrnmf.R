#' JGR-NMF: non-negative factors that follow space and expression
#'
#' Minimises \eqn{\|X - WH\|^2 + \alpha_e\,tr(H L_e H^T) + \alpha_s\,tr(H L_s H^T)} over
#' non-negative \eqn{W} and \eqn{H}, and then runs k-means on \eqn{H}. \eqn{L_e} is the Laplacian of
#' [adaptive_graph()] on 50 principal components, and \eqn{L_s} that of the mutual nearest
#' neighbours in space.
#'
#' By default each spot's counts become proportions, the 2,000 genes with the highest variance are
#' kept, and each is scaled in each batch.
#'
#' @inheritParams run_graphpca
#' @param rank Number of factors, up to 500. The default is 20.
#' @param alpha_spatial Weight of the spatial graph, or `"auto"` to read it from the data as
#'   [find_domains()] does.
#' @param alpha_expression Weight of the expression graph.
#' @param k_spatial Number of spatial neighbours.
#' @inheritParams adaptive_graph
#' @param algorithm `"constrained"` holds the columns of \eqn{W} at unit length, without which the
#'   objective has no minimum, and uses coordinate descent from the leading singular vectors.
#'   `"published"` is the paper's multiplicative updates from a random start.
#' @param max_iter The most iterations.
#' @param tol When to stop. For `"constrained"`, the relative change of the objective (by default
#'   1e-5, or 1e-4 past 50,000 spots). For `"published"`, the largest change of an entry of \eqn{H}
#'   (by default 0.05). Past 50,000 spots, `"constrained"` starts from a fit to patches of the
#'   tissue, which is taken to a tenth of `tol`.
#' @param scaling What each gene is divided by: `"max"`, its maximum, as in the paper; `"rms"`, its
#'   root mean square, as in the authors' code; or `"blend"`, `max^0.75 * rms^0.25`. The first does
#'   better on spots and the second on single cells, and the blend does well on both.
#'   It is the default, except for `"published"`, whose `tol` suits `"rms"`.
#' @param min_detected The share of spots in which a gene must be seen. The paper's 0.2 is harmful
#'   on sparse data.
#' @param start For `"published"`, a list with the first `w` (features x rank) and `h` (rank x
#'   spots). By default both are uniform random numbers.
#' @param normalize The recipe: `"proportion"` by default, or another of those in [find_domains()]
#'   that gives no negative values.
#'
#' @inherit find_domains return
#' @seealso `vignette("methods")` for the paper.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_jgrnmf(tissue$counts, n_domains = 4, coords = tissue$coords)
#' fit
#' plot_domains(fit)
run_jgrnmf <- function(x, n_domains = NULL, rank = NULL, alpha_spatial = 1.5,
                       alpha_expression = 0.1, k_spatial = 6, k_max = 20, sigma = "auto",
                       algorithm = c("constrained", "published"), max_iter = 500, tol = NULL,
                       weighting = c("shared", "mutual"), scaling = NULL,
                       min_detected = 0, start = NULL,
                       coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                       features = NULL, normalize = NULL, graph = NULL, name = "jgrnmf", seed = 1,
                       threads = NULL, verbose = interactive()) {
  check_n_domains(n_domains)
  check_count(rank, max = max_rank, null = TRUE)
  check_number(alpha_spatial, 0, max_strength, auto = TRUE)
  check_number(alpha_expression, 0, max_strength)
  check_count(k_spatial, max = max_neighbours)
  check_count(k_max, 2, max_neighbours)
  check_number(sigma, -1, 1, auto = TRUE, null = TRUE)
  algorithm <- match_choice(algorithm)
  check_count(max_iter)
  check_number(tol, min = 0, null = TRUE)
  weighting <- match_choice(weighting)
  scaling <- scaling %||% c(constrained = "blend", published = "rms")[[algorithm]]
  scaling <- match_choice(scaling, c("blend", "rms", "max"))
  check_number(min_detected, 0, 1)
  run <- new_run(seed, threads, verbose)
  neighbours <- k_spatial + (alpha_expression > 0) * edges_per_neighbour * k_max
  study <- start_fit(
    x, n_domains, rank %||% 20, neighbours, coords, sample, batch, assay, layer, graph, name, run
  )

  # Past this size the core first fits patches of the tissue, to a tenth of the tolerance.
  strict <- if (n_spots(study) > 5e4) 1e-4 else 1e-5
  tol <- tol %||% c(constrained = strict, published = 0.05)[[algorithm]]
  views <- non_negative_view(
    study, normalize, features, jgrnmf_plan(study, scaling, min_detected), run
  )
  view <- views[[1]]
  rank <- fitting_rank(rank, 20, length(view$features), study)
  start <- nmf_start(start, algorithm, study, length(view$features), rank, run)
  spatial <- study_graph(study, "mutual_knn", k_spatial, run)
  if (is_auto(alpha_spatial)) {
    alpha_spatial <- auto_strength(study, view, spatial, run)
  }
  penalty <- penalty_term(spatial, alpha_spatial)
  if (alpha_expression > 0) {
    similar <- expression_graph(expression_points(study, view, run), k_max, sigma, weighting, run)
    penalty <- c(penalty, penalty_term(similar$graph, alpha_expression))
    sigma <- similar$sigma
  }

  model <- call_core(
    "nmf",
    view = central_view(study, view, rank, run), penalty = penalty, rank = rank, start = start,
    max_iter = max_iter, tol = tol, run = run
  )
  warn_unconverged(model$convergence)
  report_empty(empty_spots(views))
  model$embedding <- fill_empty(
    model$embedding, empty_spots(views), study_graph(study, "knn", k_spatial, run)
  )
  model$loadings <- list(model$loadings)
  clusters <- cluster_fit(model$embedding, n_domains, study, views, spatial, run)
  params <- mget(c(
    "rank",
    "alpha_spatial",
    "alpha_expression",
    "k_spatial",
    "k_max",
    "sigma",
    "algorithm",
    "max_iter",
    "tol",
    "weighting",
    "scaling",
    "min_detected"
  ))
  write_fit(x, new_fit("jgrnmf", study, views, model, clusters, params, name, run))
}

jgrnmf_plan <- function(study, scaling = "blend", min_detected = 0) {
  list(
    n_features = 2000, rank_by = feature_variances, scaling = scaling,
    min_detected = floor(min_detected * n_spots(study)) + 1
  )
}

non_negative_view <- function(study, normalize, features, plan, run) {
  name <- only_modality(study)
  recipe <- resolve_recipes(normalize, study, \(kind) "proportion")[[1]]
  way_out <- "Use raw counts, or {.fn run_graphpca} for values of both signs."
  if (recipe == "pearson") {
    abort_cantons(
      c("NMF can't use Pearson residuals, which have both signs.", i = way_out),
      "argument"
    )
  }
  check_not_negative(study$modalities[[name]], name, "NMF's input must not be negative", way_out)
  view <- prepare_view(study, name, recipe, resolve_features(features, study)[[name]], plan, run)
  rlang::set_names(list(view), name)
}

# The published algorithm's first factors, as the core takes them. The constrained one has its own.
nmf_start <- function(start, algorithm, study, n_features, rank, run) {
  if (is.null(start)) {
    uniform <- \(rows) matrix(stats::runif(rows * rank), rows)
    return(
      if (algorithm == "published") {
        with_run_seed(run, list(h = uniform(n_spots(study)), w = uniform(n_features)))
      }
    )
  }
  fits <- \(m, shape) {
    is.numeric(m) && identical(dim(m), as.integer(shape)) && all(is.finite(m), m >= 0)
  }
  valid <- is.list(start) &&
    fits(start$w, c(n_features, rank)) &&
    fits(start$h, c(rank, study$n_input))
  if (!valid || algorithm != "published") {
    abort_cantons(
      "{.arg start} goes with {.code algorithm = \"published\"}, and must hold non-negative matrices
       {.field w} ({n_features} x {rank}) and {.field h} ({rank} x {study$n_input}).",
      "argument"
    )
  }
  list(h = as_double(t(start$h)[study$spots, , drop = FALSE]), w = as_double(start$w))
}
