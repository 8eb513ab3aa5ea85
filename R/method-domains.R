# find_domains(): every setting read from the data. It learns on a sample where there are many
# spots, and takes all of them through the step that predict() uses.

domains_method <- function() {
  new_method(
    name = "cantons", title = "find_domains()", settings = domains_settings, fit = fit_domains,
    size = \(settings) {
      list(rank = tuning$rank, neighbours = tuning$neighbours, panel = tuning$features)
    },
    embed = embed_domains, describe = describe_domains, clustering = "consensus"
  )
}

domains_settings <- function(cell_types, scale) {
  check_positive(scale)
  list(cell_types = cell_types, scale = scale)
}

fit_domains <- function(study, settings, run) {
  rows <- learning_spots(study, resolve_recipes(settings$normalize, study), run)
  is_whole <- length(rows) == n_spots(study)
  sample <- if (is_whole && is_at_hand(study)) study else sample_study(study, rows, run)
  prepared <- prepare_domains(sample, settings, run)
  encoder <- learn_encoder(sample, prepared$views, prepared$graph, run)
  sample <- with_extent(sample, study, molecules(sample, prepared$views[[1]]))
  pictures <- new_pictures(sample, encoder, prepared$graph, run, settings$scale)
  consensus <- list(picture = pictures$middle)
  if (!is.null(settings$n_domains)) {
    choice <- resolve_n_domains(settings$n_domains, pictures, prepared, run)
    consensus <- consensus_labels(pictures, choice$n_domains, run)
    check_found(consensus$labels, settings$n_domains)
  }

  records <- lapply(prepared$views, view_record)
  whole <- if (is_whole) {
    c(pictures[c("scores", "graph", "along")], prepared["views"])
  } else {
    encode_all(study, prepared, encoder, records, run)
  }
  report_empty(empty_spots(whole$views))
  strength <- pictures$strengths[[consensus$picture]]
  penalty <- standard_penalty(whole$along, strength)
  embedding <- smooth_over(whole$scores, penalty, run, keep = !is_whole)
  clusters <- if (!is.null(settings$n_domains)) {
    c(extend_labels(embedding, rows, consensus$labels, whole$graph, run), choice["evidence"])
  }
  finest <- min(strength, pictures$strengths[pictures$graded])
  scale <- if (!study$unplaced) scale_for_strength(finest, study_spacing(study, run))
  params <- list(
    rank = ncol(embedding), lambda = strength, k_spatial = tuning$neighbours,
    scale = settings$scale %||% scale,
    scale_given = !is.null(settings$scale), typical_counts = sample$typical_counts,
    grain_strength = pictures$grain_strength
  )
  new_model(
    whole$views, embedding, encoder$loadings, params, clusters,
    view_weights = encoder$weights, error_weights = encoder$weights, records = records,
    pictures = list(scores = whole$scores), encoder = encoder[c("parts", "unpooled")]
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

# list(views, scores, graph, along) for all spots, from what was learned on a sample. Batches are
# looked at again unless the sample had them all, and found no effect.
encode_all <- function(study, prepared, encoder, records, run) {
  recall <- function(learned, record) {
    settled <- nlevels(prepared$study$batch) == nlevels(study$batch) &&
      length(learned$matching$steps) == 0
    view <- recall_view(study, learned$name, record, run, comparable = settled)
    replace(view, "effects", list(if (settled) learned$matching$effects))
  }
  # The centred log ratio needs every feature.
  selected <- Filter(\(record) record$recipe != "clr", records)
  study <- hold_features(study, lapply(selected, `[[`, "features"))
  views <- Map(recall, prepared$views, records)
  graph <- study_graph(study, "knn", run)
  scores <- encode_spots(encoder$parts, records, study, views, graph, run, keep = TRUE)
  list(
    views = views, scores = scores, graph = graph, along = grain_graph(study, scores, graph, 0, run)
  )
}

embed_domains <- function(fit, study, views, run) {
  graph <- study_graph(study, "knn", run, k = fit$params$k_spatial)
  scores <- if (is.null(fit$encoder)) {
    project_like(fit, study, views, graph, run)
  } else {
    encode_spots(fit$encoder$parts, fit$preprocessing, study, views, graph, run)
  }
  along <- grain_graph(study, scores, graph, fit$params$grain_strength, run)
  embedding <- smooth_over(scores, standard_penalty(along, fit$params$lambda), run)
  list(embedding = embedding, graph = graph, pictures = list(scores = scores))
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
