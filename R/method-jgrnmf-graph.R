#' Build JGR-NMF's graph of similar spots
#'
#' Each spot keeps those of its `k_max` nearest spots in expression that come before the distances
#' jump: neighbour *j* stays when `sqrt(d_j) < sum(sqrt(d)) / (k_max - 1 + abs(sigma))`.
#' `select_sigma()` chooses `sigma` as the paper does: the last value on a grid before the number of
#' Louvain communities jumps by more than five. With no jump, it takes the largest value that leaves
#' no spot alone. It works on an even sample of at most 2,000 spots.
#'
#' Neighbours are exact up to 30,000 distinct profiles, and approximate past that. Among identical
#' spots, which sparse counts give by the thousand, each takes those that come next after it.
#'
#' @param x An object or a features x spots matrix of counts, which is reduced as in [run_jgrnmf()];
#'   a fit, for its embedding; or a spots x components matrix. Dense or sparse, a matrix holds
#'   components if it has negative values, or at most 100 columns (10 of whole numbers).
#' @param k_max The most neighbours that a spot can keep, from 2 to 500.
#' @param sigma A number from -1 to 1, of which only the magnitude counts, or `"auto"`. A larger one
#'   keeps fewer neighbours. `NULL` keeps all `k_max`.
#' @param weighting `"shared"` weighs two spots by the overlap `s` of their sets, each with the spot
#'   itself, as `s / (2 * k_max - s)`, and prunes weights below 1/15. `"mutual"` is the paper's
#'   Eq. 4: the mean of the two connection probabilities, where both spots keep each other.
#' @param grid The values of `sigma` to try.
#' @inheritParams find_domains
#'
#' @return `adaptive_graph()` returns a symmetric spots x spots `dgCMatrix`.
#'
#'   `select_sigma()` returns a list of class `cantons_sigma`, which has a `plot()` method: `sigma`,
#'   and `grid`, a data frame with each value's `sigma`, `communities` and `isolated` spots.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 300)
#' choice <- select_sigma(tissue$counts)
#' plot(choice)
#' graph <- adaptive_graph(tissue$counts, sigma = choice$sigma)
adaptive_graph <- function(x, k_max = 20, sigma = "auto", weighting = c("shared", "mutual"),
                           assay = NULL, layer = NULL, seed = 1, threads = NULL) {
  check_count(k_max, 2, max_neighbours)
  check_number(sigma, -1, 1, auto = TRUE, null = TRUE)
  weighting <- match_choice(weighting)
  run <- new_run(seed, threads)
  space <- expression_space(x, assay, layer, run)
  check_memory(fit_bytes(nrow(space$points), 0, edges_per_neighbour * k_max))
  settings <- list(k_max = k_max, sigma = sigma, weighting = weighting)
  graph <- expression_graph(space$points, settings, run)$graph
  graph_in_input_order(graph, space, run)
}

# Sharing neighbours makes more edges than there are neighbours.
edges_per_neighbour <- 2

# The components in which spots are compared.
expression_points <- function(study, view, run) {
  view <- centred_view(view)
  rank <- min(50, length(view$features), n_spots(study))
  find_components(study, view, rank, run)$scores
}

# list(points, spots, n_input, spot_names).
expression_space <- function(x, assay, layer, run) {
  if (holds_objects(x) || holds_count_values(x)) {
    tissue <- read_modalities(x, new_reading(assay = assay, layer = layer))
    tissue$sample <- tissue$batch <- one_batch(length(tissue$fitted))
    tissue$coords <- cbind(as.double(tissue$fitted), 0)
    study <- arrange_tissue(tissue, run)
    view <- prepare_view(
      study, only_modality(study), jgrnmf_plan(study), run, recipe = "proportion"
    )
    return(c(study, list(points = expression_points(study, view, run))))
  }
  points <- if (inherits(x, "cantons_fit")) x$embedding else as_points(x)
  spots <- which(!is.na(points[, 1]))
  list(
    points = as_double(take_rows(points, spots)), spots = spots, n_input = nrow(points),
    spot_names = rownames(points)
  )
}

# Whether a matrix is counts and not components. Its values and its shape tell, and never its class.
holds_count_values <- function(x) {
  if (!is_matrix_like(x) || any(dim(x) == 0)) {
    return(FALSE)
  }
  x <- as_readable(x)
  values <- extract_block(x, columns = even_sample(seq_len(ncol(x)), 200))@x
  most_components <- if (isTRUE(all(values == round(values)))) 10 else 100
  isTRUE(all(values >= 0)) && ncol(x) > most_components
}

as_points <- function(x) {
  points <- if (is_matrix_like(x)) as.matrix(x)
  if (!is.numeric(points) || length(points) == 0 || !isTRUE(all(abs(points) <= max_value))) {
    abort_argument(x, "x", "a matrix of finite numbers up to 1e9, a fit or an object")
  }
  points
}

# The paper's preprocessing.
jgrnmf_plan <- function(study, scaling = "blend", min_detected = 0) {
  new_plan(
    n_features = 2000, rank_by = feature_variances, scaling = scaling,
    min_detected = floor(min_detected * n_spots(study)) + 1,
    recipe_for = \(kind) if (kind == "reduction") "none" else "proportion"
  )
}

#' @rdname adaptive_graph
#' @export
select_sigma <- function(x, k_max = 20, weighting = c("shared", "mutual"),
                         grid = seq(0.1, 0.9, 0.1), assay = NULL, layer = NULL, seed = 1,
                         threads = NULL) {
  check_count(k_max, 2, max_neighbours)
  weighting <- match_choice(weighting)
  if (!is.numeric(grid) || length(grid) == 0 || !isTRUE(all(abs(grid) <= 1))) {
    abort_argument(grid, "grid", "numbers from -1 to 1")
  }
  run <- new_run(seed, threads)
  points <- expression_space(x, assay, layer, run)$points
  settings <- list(k_max = k_max, weighting = weighting)
  choice <- choose_sigma(points, settings, sort(unique(abs(grid))), run)
  structure(choice, class = "cantons_sigma")
}
