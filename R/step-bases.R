# Base clusterings, and their consensus. The core makes each from a randomly stretched view.

# For each of `count` bases, its labels at each of `levels`, a run of numbers of clusters.
base_clusterings <- function(points, levels, start, count, run) {
  call_core(
    "base_clusterings",
    points = points, lowest = min(levels), highest = max(levels), start = min(start, nrow(points)),
    count = count, run = run
  )
}

# The adjusted Rand index of each of `left` with each of `right`.
base_agreement <- function(left, right, run) {
  call_core("agreement", left = left, right = right, run = run)
}

# "sharp" or "broad", for list(sharp, broad). Smoothing costs small domains and borders, so it stays
# light where that already gives one clear answer.
choose_picture <- function(pictures, k, run) {
  agreement <- function(points) {
    bases <- draw_bases(sample_rows(points, 12000), k, run, count = 16)
    scores <- base_agreement(bases, bases, run)
    mean(scores[upper.tri(scores)])
  }
  sharp <- if (is.null(pictures$sharp)) 0 else agreement(pictures$sharp)
  is_clear <- sharp >= tuning$distinct_agreement && sharp >= agreement(pictures$broad) - 0.01
  if (is_clear) "sharp" else "broad"
}

# Large tissue gets half as many, since each holds a label for every spot.
draw_bases <- function(points, k, run, count = tuning$bases) {
  count <- if (nrow(points) > tuning$large_spots) ceiling(count / 2) else count
  base_clusterings(points, levels = k, start = tuning$surplus * k, count = count, run = run)
}

# list(labels, confidence, picture). Spots are less sure where few of their neighbours in `graph`
# agree, since errors gather at borders.
consensus_clusters <- function(pictures, k, graph, run) {
  picture <- choose_picture(pictures, k, run)
  clusters <- call_core("consensus", bases = draw_bases(pictures[[picture]], k, run), run = run)
  if (!is.null(graph)) {
    shares <- smooth_over(one_hot(clusters$labels), standard_penalty(graph), run)
    own <- shares[cbind(seq_len(nrow(shares)), clusters$labels)]
    clusters$confidence <- clusters$confidence * pmin(pmax(own, 0), 1)
  }
  c(clusters, picture = picture)
}

# How much more often than by chance each base gives neighbours one label: zero for random labels,
# and near one for compact domains.
coherence <- function(bases, graph) {
  edges <- even_sample(seq_along(graph@i), 10000)
  ends <- list(graph@i[edges] + 1L, findInterval(edges - 1L, graph@p))
  of_base <- function(labels) {
    chance <- sum(proportions(tabulate(labels))^2)
    (mean(labels[ends[[1]]] == labels[ends[[2]]], na.rm = TRUE) - chance) / (1 - chance)
  }
  pmax(vapply(bases, of_base, numeric(1), USE.NAMES = FALSE), 0, na.rm = TRUE)
}
