# SMODEL's two algorithms. Each takes the views and their reduced forms, and gives a model.

smodel_constrained <- function(study, views, reduced, priors, ensemble, rank, params, run) {
  widths <- vapply(reduced, \(view) ncol(view$scores), integer(1))
  graph <- study_graph(study, "information", params$k_spatial, run)
  unit_degree <- reciprocal(sum(graph@x) / nrow(graph))
  model <- call_smodel(
    study, penalty_term(graph, params$lambda * (1 - params$beta) * unit_degree), ensemble,
    fitting_rank(rank, 20, sum(widths), study), params, run, stacked = stack_scores(reduced),
    widths = widths, priors = priors
  )
  model$reduced_loadings <- model$loadings
  model$loadings <- Map(
    \(view, inner) view$scale * view$loadings %*% inner, reduced, model$loadings
  )
  model$view_weights <- rlang::set_names(model$weights, names(views))
  model$error_weights <- error_weights(reduced, model$view_weights)
  removed <- removed_by_centring(views, model$loadings, model$error_weights)
  model$embedding <- align_batches(model$embedding, study$batch, run, removed)
  model
}

smodel_published <- function(study, views, reduced, priors, ensemble, rank, params, run) {
  anchors <- lapply(reduced, first_anchors, params$anchors, run)
  operator <- function(view, reduced) {
    if (is.null(view$impute)) {
      central_view(study, view, rank %||% 20, run)
    } else {
      list(scores = reduced$scale * reduced$scores, loadings = reduced$loadings)
    }
  }
  graph <- study_graph(study, "information", params$k_spatial, run)
  model <- call_smodel(
    study, penalty_term(graph, params$lambda * (1 - params$beta)), ensemble,
    fitting_rank(rank, 20, max(vapply(anchors, ncol, integer(1))), study), params, run,
    views = Map(operator, views, reduced), anchors = anchors
  )
  model$reduced_loadings <- Map(
    \(view, outer) crossprod(view$loadings, outer) / view$scale, reduced, model$loadings
  )
  model$view_weights <- rlang::set_names(proportions(model$weights), names(views))
  model$error_weights <- model$view_weights
  model
}

call_smodel <- function(study, penalty, ensemble, rank, params, run, ...) {
  ensemble$weight <- params$lambda * params$beta
  call_core(
    "smodel",
    ..., n_spots = n_spots(study), penalty = penalty, rank = rank, max_iter = params$max_iter,
    tol = params$tol,
    ensemble = if (ensemble$weight > 0) ensemble[c("bases", "trust", "tau", "weight")], run = run
  )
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
