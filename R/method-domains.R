# find_domains(): the three methods composed, with every setting read from the data.

domains_method <- function() {
  new_method(
    name = "cantons", title = "find_domains()",
    settings = \() list(), fit = fit_domains, embed = embed_domains,
    size = \(settings) list(rank = 3 * tuning$rank, neighbours = 2 * tuning$neighbours),
    describe = describe_domains, clustering = "consensus"
  )
}

fit_domains <- function(study, settings, run) {
  graph <- study_graph(study, "knn", run)
  plan <- new_plan(
    n_features = tuning$features, rank_by = by_autocorrelation(graph), scaling = "pooled",
    scaling_as_given = "centre", min_detected = seen_often(study)
  )
  views <- prepare_views(study, settings, plan, run)
  report_empty(empty_spots(views))
  prepared <- list(study = study, views = views, graph = graph)
  reduced <- lapply(views, \(view) {
    reduce_view(study, view, tuning$rank, run, standard_penalty(graph))
  })
  weights <- view_priors(reduced, graph)
  joint <- join_views(study, reduced, weights, graph, run)
  pictures <- draw_pictures(prepared, joint, run, count_weights = weights)

  clusters <- NULL
  if (!is.null(settings$n_domains)) {
    choice <- resolve_n_domains(settings$n_domains, pictures, prepared, run)
    clusters <- c(consensus_clusters(pictures, choice$n_domains, graph, run), choice["evidence"])
    check_found(clusters$labels, settings$n_domains)
  }
  params <- list(
    rank = ncol(pictures$linear), lambda = tuning$broad_units * pictures$unit,
    k_spatial = tuning$neighbours, picture = clusters$picture
  )
  new_model(
    views, pictures$linear, pictures$loadings, params, clusters,
    view_weights = weights, error_weights = joint$error_weights,
    pictures = pictures[c("sharp", "broad")]
  )
}

# Along the new section's own layers, as strongly as in the picture that the domains came from.
embed_domains <- function(fit, study, views, run) {
  graph <- study_graph(study, "knn", run, k = fit$params$k_spatial)
  scores <- project_like(fit, study, views, graph, run)
  unit <- fit$params$lambda / tuning$broad_units
  along <- list(graph = grain_graph(study, scores, graph, unit, run), unit = unit)
  units <- if (identical(fit$params$picture, "sharp")) 1 else tuning$broad_units
  smooth_along(scores, along, units, run)
}

describe_domains <- function(params) {
  c(
    describe_settings(params, c("lambda", "k_spatial")),
    "Features were ranked by Moran's I, their agreement between neighbours.",
    "The smoothing, lambda, was chosen by how well a spot's neighbours predict it."
  )
}
