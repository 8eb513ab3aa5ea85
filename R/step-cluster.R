# Ways to cluster an embedding. Each gives list(labels, confidence), with labels counted from one.

kmeans_clusters <- function(points, k, run, restarts = 50) {
  call_core("kmeans", points = points, k = k, restarts = restarts, run = run)
}

mixture_clusters <- function(points, k, run) {
  call_core("gaussian_mixture", points = points, k = k, restarts = 50, run = run)
}

nearest_centres <- function(points, centres, run) {
  call_core("nearest_centres", points = points, centres = centres, run = run)
}

# Leiden on shared neighbours, at the resolution that gives `k` communities. Where none does, the
# surplus communities, smallest first, join the nearest.
leiden_clusters <- function(points, k, run) {
  neighbours <- min(20, nrow(points))
  shared <- weigh_neighbours(
    expression_distances(points, neighbours, run), neighbours + 1, NULL, "shared", run
  )
  at <- leiden_search(shared, k, run)
  range <- c(-7, 7)
  labels <- seq_len(nrow(points))
  for (step in seq_len(14)) {
    trial <- at(exp(mean(range)))
    range[[1 + (max(trial) >= k)]] <- mean(range)
    if (max(trial) >= k && max(trial) <= max(labels)) {
      labels <- trial
    }
    if (max(trial) == k) break
  }
  labels <- number_by_size(labels)
  surplus <- labels > k
  if (any(surplus)) {
    centres <- group_means(points[!surplus, , drop = FALSE], labels[!surplus])
    labels[surplus] <- nearest_centres(points[surplus, , drop = FALSE], centres, run)$labels
  }
  list(labels = labels, confidence = neighbour_agreement(labels, shared, run))
}

# A function from a resolution to labels. On large tissue one run takes long, so the search moves
# whole the small communities that a first run finds at a high resolution.
leiden_search <- function(graph, k, run) {
  at <- leiden_on(graph, run)
  if (nrow(graph) <= 20000) {
    return(at)
  }
  small <- at(2 * k)
  members <- Matrix::sparseMatrix(seq_along(small), small, x = 1)
  merged_at <- leiden_on(Matrix::crossprod(members, graph %*% members), run)
  \(resolution) merged_at(resolution)[small]
}

# Modularity, with each node's strength given so that edges within a merged node count.
leiden_on <- function(graph, run) {
  strengths <- Matrix::colSums(graph)
  graph <- as_igraph(graph)
  function(resolution) {
    found <- with_run_seed(run, igraph::cluster_leiden(
      graph, "CPM",
      resolution = resolution * reciprocal(sum(strengths)), vertex_weights = strengths
    ))
    as.integer(igraph::membership(found))
  }
}

# For each spot, the share of its edges' weight that stays within its own label. A spot without
# edges gets `alone`.
neighbour_agreement <- function(labels, graph, run, alone = 0) {
  call_core(
    "neighbour_agreement", graph = graph, labels = as.integer(labels), alone = alone, run = run
  )
}

# Each spot takes the commonest label among itself and its nearest in space. A tie keeps the spot's
# own label, and no domain is voted out of existence. A spot that changes is as sure as the vote
# was clear, and as it was unsure before.
refine_clusters <- function(clusters, study, run) {
  neighbours <- study_graph(study, "distances", run, k = tuning$vote_neighbours)
  neighbours@x[] <- 1
  labels <- clusters$labels
  own <- one_hot(labels)
  votes <- as.matrix(Matrix::crossprod(neighbours, own)) + 1.5 * own
  voted <- max.col(votes, "first")
  changed <- which(voted != labels & labels %in% voted)
  votes <- votes[changed, , drop = FALSE]
  won <- cbind(seq_along(changed), voted[changed])
  rivals <- replace(votes, won, 0)
  margin <- votes[won] - rivals[cbind(seq_along(changed), max.col(rivals, "first"))]
  clusters$confidence[changed] <- margin / rowSums(votes) * (1 - clusters$confidence[changed])
  clusters$labels[changed] <- voted[changed]
  clusters
}
