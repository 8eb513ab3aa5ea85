# find_domains(): every setting read from the data.

domains_method <- function() {
  new_method(
    name = "cantons", title = "find_domains()", settings = domains_settings, fit = fit_domains,
    size = \(settings) {
      list(rank = tuning$rank, neighbours = tuning$neighbours, panel = tuning$features)
    },
    embed = embed_domains, describe = describe_domains, clustering = "consensus", samples = TRUE
  )
}

domains_settings <- function(cell_types, scale) {
  check_positive(scale)
  list(cell_types = cell_types, scale = scale)
}

fit_domains <- function(study, settings, run) {
  prepared <- prepare_domains(study, settings, run)
  report_empty(empty_spots(prepared$views) & !is_sample(study))
  make_room(sum(study$whole$sections))
  encoder <- learn_encoder(study, prepared$views, prepared$graph, run)
  make_room(sum(study$whole$sections))
  study <- with_typical_counts(study, molecules(study, prepared$views[[1]]))
  pictures <- new_pictures(study, encoder, prepared$graph, run, settings$scale)
  consensus <- list(picture = pictures$middle)
  if (!is.null(settings$n_domains)) {
    choice <- resolve_n_domains(settings$n_domains, pictures, prepared, run)
    consensus <- consensus_labels(pictures, choice$n_domains, run)
    check_found(consensus$labels, settings$n_domains)
  }

  strength <- pictures$strengths[[consensus$picture]]
  embedding <- smooth_over(pictures$scores, standard_penalty(pictures$along, strength), run)
  clusters <- if (!is.null(settings$n_domains)) {
    rows <- seq_len(n_spots(study))
    c(extend_labels(embedding, rows, consensus$labels, pictures$graph, run), choice["evidence"])
  }
  finest <- min(strength, pictures$strengths[pictures$graded])
  params <- list(
    rank = ncol(embedding), lambda = strength, k_spatial = tuning$neighbours,
    scale = settings$scale %||%
      if (!study$unplaced) scale_for_strength(finest, study_spacing(study, run)),
    scale_given = !is.null(settings$scale), typical_counts = study$typical_counts,
    grain_strength = pictures$grain_strength
  )
  new_model(
    prepared$views, embedding, encoder$loadings, params, clusters,
    view_weights = encoder$weights, error_weights = encoder$weights,
    pictures = pictures["scores"], encoder = encoder[c("parts", "unpooled")]
  )
}

prepare_domains <- function(study, settings, run) {
  graph <- study_graph(study, "knn", run)
  plan <- new_plan(
    n_features = tuning$features, rank_by = by_autocorrelation(graph), scaling = "z",
    scaling_as_given = "centre", min_detected = seen_often(study)
  )
  list(study = study, views = prepare_views(study, settings, plan, run), graph = graph)
}

embed_domains <- function(fit, study, views, run) {
  params <- fit$params
  # Without a grain, neither the graph nor the scores need ever leave the core.
  is_plain <- is.null(params$grain_strength) && is.null(study$graph)
  graph <- study$graph %||% neighbour_graph(study, "knn", run, params$k_spatial, keep = is_plain)
  encode <- \(...) encode_spots(fit$encoder$parts, fit$preprocessing, study, views, graph, run, ...)
  if (is_plain) {
    return(list(embedding = encode(standard_penalty(graph, params$lambda)), graph = graph))
  }
  scores <- if (is.null(fit$encoder)) project_like(fit, study, views, graph, run) else encode()
  along <- grain_graph(study, scores, graph, params$grain_strength, run)
  list(
    embedding = smooth_over(scores, standard_penalty(along, params$lambda), run), graph = graph,
    pictures = if (!is.null(params$grain_strength)) list(scores = scores)
  )
}

describe_domains <- function(params) {
  c(
    describe_settings(params, c("scale", "lambda", "k_spatial")),
    "Features were ranked by Moran's I, their agreement between neighbours.",
    if (!isTRUE(params$scale_given) && !is.null(params[["scale"]])) {
      "The scale, the width of the smallest structure sought, was read from the data."
    }
  )
}
