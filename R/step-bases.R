# Base clusterings, and their consensus. The core makes each from a randomly stretched view.

# For each of `count` bases, its labels at each of `levels`, a run of numbers of clusters.
base_clusterings <- function(points, levels, start, count, run) {
  call_core(
    "base_clusterings",
    points = points, levels = as.integer(levels), start = min(start, nrow(points)),
    count = count, run = run
  )
}

# The adjusted Rand index of each of `left` with each of `right`.
base_agreement <- function(left, right, run) {
  call_core("agreement", left = left, right = right, run = run)
}

# How much more often than by chance each base gives neighbours one label: zero for random labels,
# and near one for compact domains.
coherence <- function(bases, graph) {
  if (is.null(graph)) {
    return(rep(1, length(bases)))
  }
  ends <- edge_sample(graph)
  of_base <- function(labels) {
    chance <- sum(proportions(tabulate(labels))^2)
    (mean(labels[ends[[1]]] == labels[ends[[2]]], na.rm = TRUE) - chance) / (1 - chance)
  }
  pmax(vapply(bases, of_base, numeric(1), USE.NAMES = FALSE), 0, na.rm = TRUE)
}

# `count` bases of `k` clusters from each of the pictures `among`.
draw_bases <- function(pictures, among, k, count, run) {
  of_picture <- function(i) {
    # A few clusters differ along the first axes, and the others add noise.
    points <- first_columns(picture_at(pictures, i, run), max(tuning$base_rank, 2 * k))
    base_clusterings(points, k, start = tuning$surplus * k, count, own_stream(run, c(i, k)))
  }
  do.call(c, lapply(among, of_picture))
}

# Bases of different pictures and numbers must not share their random draws.
own_stream <- function(run, numbers) {
  stream <- Reduce(\(seed, number) (seed * 31 + number) %% .Machine$integer.max, numbers, run$seed)
  replace(run, "seed", as.integer(stream))
}

# The finest picture in which `k` distinct domains show, or NULL. Smoothing costs small domains and
# borders, so it stays light where that already gives one clear and coherent answer.
distinct_picture <- function(pictures, k, run) {
  agreement <- compact <- NULL
  for (i in seq_len(max(pictures$middle - 1, 0))) {
    bases <- most_coherent(draw_bases(pictures, i, k, tuning$trial_bases, run), pictures)
    scores <- base_agreement(bases, bases, run)
    coherent <- mean(coherence(bases, pictures$graph))
    agreement[i] <- mean(scores[upper.tri(scores)]) * (coherent >= tuning$trial_coherence)
    compact[i] <- coherent >= tuning$distinct_coherence
    if (agreement[[i]] >= tuning$trial_agreement && compact[[i]]) break
  }
  # Graded tissue reaches the lower mark by chance, so some picture must pass the higher one.
  if (any(agreement >= tuning$trial_agreement)) {
    clear <- agreement >= tuning$distinct_agreement
    c(which(clear & compact), which(clear))[[1]]
  }
}

# The most coherent third of the bases. In a fine picture a spare cluster goes to a thin structure,
# or else to a scattered cell type. One that goes to a few outliers is coherent, and no domain.
most_coherent <- function(bases, pictures) {
  has_strays <- vapply(bases, \(labels) any(tabulate(labels) %in% seq_len(tuning$stray_spots)), NA)
  ranking <- order(has_strays, -coherence(bases, pictures$graph))
  bases[utils::head(ranking, ceiling(length(bases) / 3))]
}

# list(bases, picture): the bases for `k` domains, and the picture to label spots in.
choose_bases <- function(pictures, k, run, count = tuning$bases) {
  distinct <- distinct_picture(pictures, k, run)
  bases <- if (is.null(distinct)) {
    draw_bases(pictures, pictures$graded, k, ceiling(count / length(pictures$graded)), run)
  } else {
    most_coherent(draw_bases(pictures, distinct, k, ceiling(count / 2), run), pictures)
  }
  list(bases = bases, picture = distinct %||% pictures$middle, is_distinct = !is.null(distinct))
}

# list(labels, picture).
consensus_labels <- function(pictures, k, run) {
  chosen <- choose_bases(pictures, k, run)
  found <- call_core("consensus", bases = chosen$bases, run = run)
  list(labels = number_by_size(found$labels), picture = chosen$picture)
}

# That of each of `left` with its own partner in `right`.
paired_agreement <- function(left, right, run) {
  pieces <- split(seq_along(left), (seq_along(left) - 1) %/% 8)
  unlist(lapply(pieces, \(at) diag(base_agreement(left[at], right[at], run))), use.names = FALSE)
}
