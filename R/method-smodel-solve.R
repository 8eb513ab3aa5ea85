# SMODEL's two algorithms.
# Both take what prepare_smodel() makes.
smodel_constrained <- function(prepared, ensemble, params, run) {
  reduced <- prepared$reduced
  widths <- vapply(reduced, \(view) ncol(view$scores), integer(1))
  algorithm <- list(
    kind = "constrained", stacked = stack_scores(reduced), widths = widths, priors = prepared$priors
  )
  params$rank <- fitting_rank(params$rank, smodel_rank, min(sum(widths), n_spots(prepared$study)))
  found <- call_smodel(prepared$study, algorithm, ensemble, params, run)
  found$reduced_loadings <- found$loadings
  found$loadings <- Map(
    \(view, inner) view$scale * view$loadings %*% inner, reduced, found$loadings
  )
  found$view_weights <- rlang::set_names(found$weights, names(reduced))
  found$error_weights <- error_weights(reduced, found$view_weights)
  found
}

smodel_published <- function(prepared, ensemble, params, run) {
  study <- prepared$study
  anchors <- lapply(prepared$reduced, first_anchors, params$anchors, run)
  most <- min(max(vapply(anchors, ncol, integer(1))), n_spots(study))
  params$rank <- fitting_rank(params$rank, smodel_rank, most)
  operator <- function(view, reduced) {
    if (is_plain_modality_view(view)) {
      central_view(study, view, params$rank, run)
    } else {
      factored_view(reduced$scale * reduced$scores, reduced$loadings)
    }
  }
  views <- Map(operator, prepared$all_views, prepared$reduced)
  algorithm <- list(kind = "published", views = views, anchors = anchors)
  found <- call_smodel(study, algorithm, ensemble, params, run)
  found$reduced_loadings <- Map(
    \(view, outer) crossprod(view$loadings, outer) / view$scale, prepared$reduced, found$loadings
  )
  found$error_weights <- rlang::set_names(found$weights, names(views))
  found$view_weights <- proportions(found$error_weights)
  found
}

call_smodel <- function(study, algorithm, ensemble, params, run) {
  weight <- params$lambda * params$beta
  members <- list(bases = ensemble$bases, tau = ensemble$tau)
  call_core(
    "smodel",
    algorithm = algorithm, n_spots = n_spots(study), penalty = smodel_penalty(study, params, run),
    ensemble = if (weight > 0) list(members = members, trust = ensemble$trust, weight = weight),
    rank = params$rank, max_iter = params$max_iter, tol = params$tol, run = run
  )
}

# The spatial graph's term. The constrained algorithm gives that graph a mean degree of one.
smodel_penalty <- function(study, params, run) {
  graph <- study_graph(study, "information", run, k = params$k_spatial)
  scale <- if (params$algorithm == "constrained") reciprocal(sum(graph@x) / nrow(graph)) else 1
  penalty_term(graph, params$lambda * (1 - params$beta) * scale)
}

# Features x anchors: k-means centres, of which there can't be more than features.
first_anchors <- function(view, count, run) {
  points <- sample_rows(view$scores, 4000)
  labels <- kmeans_clusters(
    points, min(count, nrow(view$loadings), nrow(points)), run, restarts = 1
  )$labels
  tcrossprod(view$loadings, group_means(points, number_by_size(labels)))
}

# Domains x views: each view's weight, times how much better it fits this domain than all spots.
domain_view_weights <- function(reduced, model, labels) {
  relative_fit <- function(view, loadings) {
    errors <- rowSums((view$scores - tcrossprod(model$embedding, loadings))^2) + 1e-9
    sqrt(mean(errors) / group_means(errors, labels))
  }
  weights <- do.call(
    cbind,
    Map(
      \(fit, weight) weight * fit, Map(relative_fit, reduced, model$reduced_loadings),
      model$view_weights
    )
  )
  dimnames(weights) <- list(seq_len(nrow(weights)), names(reduced))
  proportions(weights, 1)
}

# The authors' value.
smodel_rank <- 20
