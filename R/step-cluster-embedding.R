# From a method's embedding to its domains.

# What the three papers do with their embedding: k-means, with `n_domains` chosen if need be.
cluster_embedding <- function(embedding, n_domains, prepared, run) {
  if (is.null(n_domains)) {
    return(NULL)
  }
  choice <- resolve_n_domains(
    n_domains, given_pictures(embedding, prepared$graph), prepared, run
  )
  clusters <- kmeans_clusters(embedding, choice$n_domains, run)
  check_found(clusters$labels, n_domains)
  c(clusters, choice["evidence"])
}

check_found <- function(labels, n_domains) {
  found <- length(unique(labels))
  if (is.numeric(n_domains) && found < n_domains) {
    abort_cantons(
      c(
        "Can't find {n_domains} domains: the spots have only {found} distinct profile{?s}.",
        i = "Lower {.arg n_domains}."
      ),
      "n_domains"
    )
  }
}
