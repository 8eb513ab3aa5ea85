# The number of domains, read from the data.

# list(n_domains, evidence). `prepared` is list(study, views, graph).
resolve_n_domains <- function(n_domains, pictures, prepared, run) {
  if (is.numeric(n_domains)) {
    return(list(n_domains = n_domains, evidence = NULL))
  }
  is_structured <- \(view) has_spatial_structure(view, prepared$study, prepared$graph, run)
  if (n_spots(prepared$study) < 3 || is.null(Find(is_structured, prepared$views))) {
    inform_cantons("Found no spatial structure, so all spots are in one domain.", "no_structure")
    return(list(n_domains = 1, evidence = NULL))
  }
  choose_n_domains(pictures, prepared$graph, run)
}

# Whether any plain principal component is autocorrelated beyond chance. The features are picked
# without regard to space, or noise would pass.
has_spatial_structure <- function(view, study, graph, run) {
  plan <- new_plan(
    n_features = tuning$features, rank_by = feature_variances, scaling = "pooled",
    scaling_as_given = "centre", min_detected = seen_often(study)
  )
  recipe <- if (view$recipe %in% c("pearson", "proportion")) "log" else view$recipe
  named <- if (is.character(view$asked_for)) view$asked_for
  view <- prepare_view(study, view$name, plan, run, recipe = recipe, features = named)
  scores <- reduce_view(study, view, tuning$rank, run)$scores
  spots <- patch_sample(nrow(graph), 50000)
  graph <- sub_graph(graph, spots)
  chance <- sqrt(2 * sum(graph@x^2)) / sum(graph@x)
  isTRUE(max(autocorrelation(take_rows(scores, spots), graph)) > 5 * chance)
}

most_auto_domains <- 20

# Base clusterings merge their way down through every number of clusters, and the numbers are
# compared by how well the bases agree.
#
# Distinct domains show as one number at which the bases all but coincide, and leave only noise
# unexplained. Most tissue is instead graded and nested, and has no true number. There the choice is
# the number whose maps agree best with the maps at all other numbers, and are not yet fragmented.
choose_n_domains <- function(pictures, graph, run) {
  n <- nrow(pictures$broad)
  if (n < 2) {
    return(list(n_domains = 1, evidence = NULL))
  }
  spots <- with_neighbours(as.integer(even_sample(seq_len(n), 3000)), graph)
  points <- lapply(Filter(Negate(is.null), pictures[c("sharp", "broad")]), take_rows, spots)
  levels <- seq(2, min(most_auto_domains, n))
  ladders <- lapply(points, ladder_of_bases, levels, run)

  stability <- diag(ladders[[1]]$agreement)
  examples <- lapply(ladders[[1]]$bases[[1]], number_by_size)
  # Of two numbers that are about as stable, the larger says more.
  score <- stability * (levels / max(levels))^0.05 *
    vapply(examples, share_of_domains, numeric(1), points[[1]])
  best <- which.max(score)
  is_stable <- stability[[best]] >= tuning$distinct_agreement
  if (!is_stable || !leaves_only_noise(points[[1]], examples[[best]])) {
    score <- graded_scores(ladders, levels, if (!is.null(graph)) sub_graph(graph, spots))
    best <- which.max(score)
  }
  evidence <- data.frame(n_domains = levels, score, stability, chosen = seq_along(levels) == best)
  list(n_domains = levels[[best]], evidence = evidence)
}

# The spots and one neighbour of each, so that a sample keeps some edges.
with_neighbours <- function(spots, graph) {
  if (is.null(graph)) {
    return(spots)
  }
  linked <- spots[graph@p[spots + 1L] > graph@p[spots]]
  middle_edges <- (graph@p[linked] + graph@p[linked + 1L]) %/% 2L + 1L
  sort(union(spots, graph@i[middle_edges] + 1L))
}

# list(bases, agreement): each base's labels at each level, and as levels x levels the mean adjusted
# Rand index between different bases.
ladder_of_bases <- function(points, levels, run, count = 24) {
  bases <- base_clusterings(points, levels, 1.5 * most_auto_domains, count, run)
  bases <- split(bases, rep(seq_len(count), each = length(levels)))
  across <- Reduce(`+`, Map(base_agreement, bases, c(bases[-1], bases[1]), list(run))) / count
  list(bases = bases, agreement = (across + t(across)) / 2)
}

graded_scores <- function(ladders, levels, graph) {
  agreement <- sum_field(ladders, "agreement") / length(ladders)
  typical <- as.vector(agreement %*% proportions(1 / sqrt(levels)))
  if (is.null(graph)) {
    return(typical)
  }
  coherent <- rowMeans(matrix(coherence(do.call(c, ladders$broad$bases), graph), length(levels)))
  0.4 * typical + 0.6 * coherent
}

# The share of the clusters that are domains. Smoothing blends a border into a thin band of its own,
# whose centre lies between those of two larger clusters. A few stray spots are no domain either.
share_of_domains <- function(labels, points) {
  sizes <- tabulate(labels)
  apart <- as.matrix(stats::dist(group_means(points, labels)))
  is_band <- function(cluster) {
    larger <- sizes > 2 * sizes[[cluster]]
    detours <- outer(apart[cluster, larger], apart[cluster, larger], `+`)
    any(detours < 1.2 * apart[larger, larger])
  }
  mean(sizes > 0.003 * length(labels) & !vapply(seq_along(sizes), is_band, logical(1)))
}

# Whether the strongest direction within the clusters is slight, or no stronger than its peers.
leaves_only_noise <- function(points, labels) {
  strengths <- eigen(within_scatter(points, labels), symmetric = TRUE, only.values = TRUE)$values
  strengths[[1]] < max(0.1 * sum(centre_columns(points)^2), 1.7 * strengths[3], na.rm = TRUE)
}
