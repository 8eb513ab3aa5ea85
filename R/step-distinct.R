# Tissue whose domains are distinct. Smoothing costs small domains and borders, so it stays light
# where that already gives one clear and coherent answer.

# The trial of the finest picture in which `k` distinct domains show, or NULL. A loose cluster is a
# thin structure, or else a cell type that is scattered over one domain. So it yields to a coarser
# picture that has a firm domain of its own in its place.
distinct_trial <- function(pictures, k, run) {
  trials <- list()
  for (i in seq_len(max(pictures$middle - 1, 0))) {
    trials[[i]] <- try_picture(pictures, i, k, run)
    if (trials[[i]]$agreement >= tuning$trial_agreement && trials[[i]]$is_firm) break
  }
  agreement <- vapply(trials, `[[`, numeric(1), "agreement")
  # Graded tissue reaches the lower mark by chance, so some picture must pass the higher one.
  if (!any(agreement >= tuning$trial_agreement)) {
    return(NULL)
  }
  clear <- trials[agreement >= tuning$distinct_agreement]
  finest <- Find(\(trial) trial$is_compact, clear) %||% clear[[1]]
  is_better <- function(trial) {
    trial$is_firm &&
      stand_apart(consensus_of(trial$bases, run), picture_at(pictures, trial$picture, run))
  }
  (if (!finest$is_firm) Find(is_better, clear)) %||% finest
}

# list(picture, bases, agreement, is_compact, is_firm), of the most cohesive third of some bases. In
# a fine picture a spare cluster goes to a thin structure, or else to a scattered cell type.
try_picture <- function(pictures, i, k, run) {
  bases <- draw_bases(pictures, i, k, tuning$trial_bases, run)
  cohesions <- cohesion(bases, pictures$graph)
  best <- utils::head(order(-vapply(cohesions, mean, numeric(1))), tuning$trial_bases / 3)
  pairs <- utils::combn(best, 2)
  coherent <- mean(coherence(bases[best], pictures$graph))
  agreement <- mean(base_agreement(bases, pairs[1, ], pairs[2, ], run))
  loosest <- stats::median(vapply(cohesions[best], min, numeric(1)))
  holds <- coherent >= tuning$distinct_coherence & loosest >= tuning$least_cohesion
  list(
    picture = i, bases = bases[best], agreement = agreement * (coherent >= tuning$trial_coherence),
    is_compact = holds[["compact"]], is_firm = holds[["firm"]]
  )
}

# The picture, from the `finest` on, in which to label the spots after `labels`. More smoothing
# clears speckle, and is worth it where that gains more than the thinnest domain loses.
cleanest_picture <- function(pictures, finest, labels, run) {
  merit <- function(i) {
    points <- picture_at(pictures, i, run)
    found <- discriminate(points, list(points = points, labels = labels), NULL, run)$labels
    coherence(list(found), pictures$graph) + min(group_means(cbind(+(found == labels)), labels))
  }
  candidates <- seq(finest, pictures$middle)
  candidates[[which.max(vapply(candidates, merit, numeric(1)))]]
}

# Numbers are compared by bases on a sample, where a vessel or a nest hardly counts. So `k` distinct
# domains are joined by further ones, as long as each is small, cohesive and unlike the others.
with_small_domains <- function(pictures, k, most, run) {
  for (added in seq_len(max(most - k, 0))) {
    trial <- distinct_trial(pictures, k + 1, run)
    if (!isTRUE(trial$is_compact)) break
    labels <- consensus_of(trial$bases, run)
    small <- sum(tabulate(labels) < tuning$small_domain * length(labels) / (k + 1))
    points <- picture_at(pictures, trial$picture, run)
    if (max(labels) <= k || small < added || !stand_apart(labels, points)) break
    k <- k + 1
  }
  k
}

stand_apart <- function(labels, points) {
  apart <- stats::dist(group_means(points, labels))
  min(apart) >= tuning$least_apart * stats::median(apart) && !any(are_bands(labels, points))
}

# Smoothing blends a border into a thin band of its own, whose centre lies between those of two
# larger clusters.
are_bands <- function(labels, points) {
  sizes <- tabulate(labels)
  apart <- as.matrix(stats::dist(group_means(points, labels)))
  is_band <- function(cluster) {
    larger <- sizes > 2 * sizes[[cluster]]
    detours <- outer(apart[cluster, larger], apart[cluster, larger], `+`)
    any(detours < 1.2 * apart[larger, larger])
  }
  vapply(seq_along(sizes), is_band, logical(1))
}

# Those of the ladder whose number of distinct domains holds, or NULL if none shows any. Stronger
# smoothing may bring out further domains, but it also makes stable clusters of very little.
best_distinct <- function(ladders, pictures, levels, graph, run) {
  found <- Filter(Negate(is.null), lapply(ladders, distinct_scores, pictures, levels, graph, run))
  better <- function(finer, coarser) {
    adds <- which.max(coarser$score) > which.max(finer$score) && coarser$are_apart &&
      coarser$left < tuning$distinct_gain * finer$left
    if (adds) coarser else finer
  }
  Reduce(better, found)
}

# list(score, stability, left, are_apart) if one number of distinct domains shows in this ladder,
# or else NULL.
distinct_scores <- function(ladder, pictures, levels, graph, run) {
  stability <- level_stability(ladder$bases, levels, 1, run)
  examples <- lapply(ladder$bases[seq_along(levels)], number_by_size)
  # Of two numbers that are about as stable, the larger says more.
  score <- stability * (levels / max(levels))^0.05
  hopeful <- stability >= tuning$distinct_agreement - 0.1
  score[hopeful] <- score[hopeful] * vapply(
    examples[hopeful], share_of_domains, numeric(1), ladder$points
  )
  best <- which.max(score)
  labels <- examples[[best]]
  is_clear <- stability[[best]] >= tuning$distinct_agreement &&
    coherence(list(labels), graph) >= tuning$distinct_coherence
  if (!is_clear) {
    return(NULL)
  }
  left <- pattern_left(pictures, ladder, labels, run)
  are_apart <- stand_apart(labels, ladder$points)
  # Enough smoothing makes two or three stable clusters of any gradient.
  is_easy <- levels[[best]] < tuning$fewest_graded && ladder$picture > length(tuning$finer)
  limits <- tuning$distinct_rest[c(TRUE, levels[[best]] == 2, is_easy, !are_apart)]
  if (left < min(limits)) {
    list(score = score, stability = stability, left = left, are_apart = are_apart)
  }
}

# The share of the clusters that are domains, and neither bands nor a few stray spots.
share_of_domains <- function(labels, points) {
  mean(tabulate(labels) > tuning$stray_share * length(labels) & !are_bands(labels, points))
}

# The share of the broad pattern in space that is left once each spot has lost its domain's mean.
# `labels` are those of the `ladder`'s spots.
pattern_left <- function(pictures, ladder, labels, run) {
  if (is.null(pictures$along)) {
    return(1 - explained_shares(ladder$points, list(labels)))
  }
  known <- list(points = ladder$points, labels = labels)
  labels <- number_by_size(
    discriminate(picture_at(pictures, ladder$picture, run), known, NULL, run)$labels
  )
  rest <- pictures$scores - group_means(pictures$scores, labels)[labels, , drop = FALSE]
  middle <- pictures$middle
  rest <- smooth_over(rest, standard_penalty(pictures$along, pictures$strengths[[middle]]), run)
  sum(rest^2) / sum(centre_columns(picture_at(pictures, middle, run))^2)
}
