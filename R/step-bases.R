# Base clusterings, and their consensus. The core makes each from a randomly stretched view.

# For each of `count` bases, its labels at each of `levels`: ascending numbers of clusters. They see
# only the first `columns`.
base_clusterings <- function(points, levels, start, count, run, columns = ncol(points)) {
  call_core(
    "base_clusterings",
    points = points, columns = columns, levels = as.integer(levels),
    start = min(start, nrow(points)), count = count, run = run
  )
}

# The adjusted Rand index of each of the bases numbered in `left` with its partner in `right`.
base_agreement <- function(bases, left, right, run) {
  call_core(
    "agreement", bases = bases, left = as.integer(left), right = as.integer(right), run = run
  )
}

# How much more often than by chance each base gives neighbours one label: zero for random labels,
# and near one for compact domains.
coherence <- function(bases, graph, run) {
  if (is.null(graph)) {
    return(rep(1, length(bases)))
  }
  of_base <- function(counts) {
    chance <- sum(proportions(counts$spots)^2)
    (sum(counts$inside) / sum(counts$edges) - chance) / (1 - chance)
  }
  counts <- edge_counts(bases, graph, tuning$coherence_edges, run)
  pmax(vapply(counts, of_base, numeric(1)), 0, na.rm = TRUE)
}

# For each base, and each of its clusters, the share of its edges that stay within it. A scattered
# cell type keeps a quarter once smoothed, and a vessel that is one cell thick keeps half. A few
# outliers keep as much, but are no domain.
cohesion <- function(bases, graph, run) {
  lapply(edge_counts(bases, graph, tuning$cohesion_edges, run), function(counts) {
    shares <- counts$inside / pmax(counts$edges, 1)
    (shares * (counts$spots > tuning$stray_spots))[counts$spots > 0]
  })
}

# For each base, list(spots, edges, inside) by cluster, over `size` evenly spaced edges.
edge_counts <- function(bases, graph, size, run) {
  call_core("edge_counts", bases = unname(bases), graph = graph, size = size, run = run)
}

# For each base, the share of the points' variance that lies between its clusters.
explained_shares <- function(points, bases, run) {
  call_core("explained_shares", points = points, bases = unname(bases), run = run)
}

# `count` bases of `k` clusters from each of the pictures `among`.
draw_bases <- function(pictures, among, k, count, run) {
  of_picture <- function(i) {
    base_clusterings(
      picture_at(pictures, i, run), k, start = tuning$surplus * k, count, own_stream(run, c(i, k)),
      # A few clusters differ along the first axes, and the others add noise.
      columns = max(tuning$base_rank, 2 * k)
    )
  }
  do.call(c, lapply(among, of_picture))
}

# Bases of different pictures and numbers must not share their random draws.
own_stream <- function(run, numbers) {
  stream <- Reduce(\(seed, number) (seed * 31 + number) %% .Machine$integer.max, numbers, run$seed)
  replace(run, "seed", as.integer(stream))
}

consensus_of <- function(bases, run) {
  number_by_size(call_core("consensus", bases = bases, run = run)$labels)
}

# At each level, the mean adjusted Rand index of each base with the one `apart` bases on. `bases`
# holds each base's `levels` in turn.
level_stability <- function(bases, levels, apart, run) {
  others <- (seq_along(bases) + apart * length(levels) - 1) %% length(bases) + 1
  rowMeans(matrix(base_agreement(bases, seq_along(bases), others, run), length(levels)))
}
