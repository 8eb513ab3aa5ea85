# Modalities reduced to components, and weighed against each other. SMODEL and find_domains() both
# start here.

# list(scores, loadings, scale): the view is about scale * scores %*% t(loadings), and the scores
# have a mean square of one per spot, whatever the view's units and number of features.
reduce_view <- function(study, view, rank, run, penalty = list()) {
  is_lsi <- identical(view$recipe, "lsi")
  rank <- min(rank + is_lsi, length(view$features), n_spots(study))
  found <- find_components(study, view, rank, run, penalty)
  # LSI's first component is usually the spots' depth.
  if (is_lsi && rank > 1 && follows_depth(found$scores[, 1], view$sizes)) {
    found[c("scores", "loadings")] <- lapply(found[c("scores", "loadings")], \(m) {
      m[, -1, drop = FALSE]
    })
  }
  scale <- root_mean_square(found$scores)
  list(scores = found$scores / scale, loadings = found$loadings, scale = scale)
}

follows_depth <- function(component, depth) {
  stats::sd(depth) > 0 &&
    stats::sd(component) > 0 &&
    abs(stats::cor(component, log1p(depth / mean(depth)))) > 0.75
}

# A prior weight for each reduced view. Views count alike once a good tenth of their variance is
# spatial pattern, and hardly at all without one, as with noise or shuffled spots.
view_priors <- function(reduced, graph, run) {
  shares <- pattern_shares(reduced, graph, run)
  proportions(shares^2 / (shares^2 + tuning$clear_pattern^2))
}

# Weights under which the views' patterns count alike. Smoothing leaves only pattern, so with equal
# weights the smoothest view would decide. A view without a pattern must not be blown up to one.
pattern_weights <- function(reduced, graph, run) {
  shares <- pattern_shares(reduced, graph, run)
  proportions(shares^3 / (shares^4 + tuning$clear_pattern^4))
}

# The share of each reduced view's variance that neighbours have in common.
pattern_shares <- function(reduced, graph, run) {
  if (length(reduced) == 1) {
    return(rlang::set_names(1, names(reduced)))
  }
  spots <- patch_sample(nrow(graph), 20000)
  graph <- sub_graph(graph, spots)
  share <- function(view) {
    scores <- take_rows(view$scores, spots)
    max(sum(autocorrelation(scores, graph, run) * mean_squares(scores)), 1e-3)
  }
  vapply(reduced, share, numeric(1))
}

stack_scores <- function(reduced, weights = rep(1, length(reduced))) {
  if (length(reduced) == 1) {
    return(reduced[[1]]$scores)
  }
  stack_columns(Map(\(view, weight) sqrt(weight) * view$scores, reduced, weights))
}

# What each view's squared error counts for in its own units, which predict() needs.
error_weights <- function(reduced, weights) weights / vapply(reduced, `[[`, numeric(1), "scale")^2

# For each view, features x rank: the views times these add up to the scores that best reproduce
# them from `loadings`, whichever features are missing.
least_squares_maps <- function(loadings, weights) {
  weighted <- Map(`*`, loadings, weights[seq_along(loadings)])
  gram <- Reduce(`+`, Map(crossprod, weighted, loadings))
  lapply(weighted, `%*%`, ridge_inverse(gram))
}

ridge_inverse <- function(gram) solve(gram + diag(1e-6 * max(diag(gram), 1e-6), ncol(gram)))

count_recipes <- c("log", "pearson", "proportion", "clr")
