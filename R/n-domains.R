resolve_n_domains <- function(n_domains, embeddings, study, views, graph, run) {
  list(n_domains = n_domains, evidence = NULL)
}
