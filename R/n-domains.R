# The number of domains, read from the data.

# list(n_domains, evidence).
resolve_n_domains <- function(n_domains, embeddings, study, views, graph, run) {
  if (is.numeric(n_domains)) {
    return(list(n_domains = n_domains, evidence = NULL))
  }
  if (!any(vapply(views, has_spatial_structure, logical(1), study, graph, run))) {
    inform_cantons("Found no spatial structure, so all spots are in one domain.", "no_structure")
    return(list(n_domains = 1, evidence = NULL))
  }
  choose_n_domains(embeddings, run)
}

# Whether any plain principal component is autocorrelated beyond chance. The features are picked
# without regard to space, or noise would pass.
has_spatial_structure <- function(view, study, graph, run) {
  plan <- list(n_features = 1000, rank_by = feature_variances, scaling = "pooled", scaling_as_given = "centre", min_detected = seen_often(study))
  recipe <- if (view$recipe %in% c("pearson", "proportion")) "log" else view$recipe
  scores <- reduce_view(study, prepare_view(study, view$name, recipe, NULL, plan, run), 20, run)$scores
  spots <- patch_sample(nrow(graph), 50000)
  graph <- sub_graph(graph, spots)
  chance <- sqrt(2 * sum(graph@x^2)) / sum(graph@x)
  isTRUE(max(autocorrelation(take_rows(scores, spots), graph)) > 5 * chance)
}

choose_n_domains <- function(embeddings, run) {
  spots <- even_sample(seq_len(nrow(embeddings[[1]])), 6000)
  embeddings <- lapply(embeddings, \(embedding) embedding[spots, , drop = FALSE])
  levels <- seq(2, min(20, length(spots)))
  count <- 24
  bases <- base_clusterings(embeddings, 2, max(levels), min(30, length(spots)), count, run)
  bases <- split(bases, rep(seq_len(count), each = length(levels)))
  across <- Reduce(`+`, Map(base_agreement, bases, c(bases[-1], bases[1]), list(run))) / count
  score <- as.vector((across + t(across)) %*% (1 / levels))
  chosen <- which.max(score)
  list(n_domains = levels[[chosen]], evidence = data.frame(n_domains = levels, score, chosen = seq_along(levels) == chosen))
}
