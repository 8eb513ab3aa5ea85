# The number of domains in tissue where they are distinct.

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
    coherence(list(labels), graph, run) >= tuning$distinct_coherence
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
    return(1 - explained_shares(ladder$points, list(labels), run))
  }
  known <- list(points = ladder$points, labels = labels)
  labels <- number_by_size(
    discriminate(picture_at(pictures, ladder$picture, run), known, NULL, run)$labels
  )
  rest <- pictures$scores - group_means(pictures$scores, labels)[labels, , drop = FALSE]
  middle <- pictures$middle
  rest <- make_picture(rest, standard_penalty(pictures$along, pictures$strengths[[middle]]), run)
  rest$spread / picture_at(pictures, middle, run)$spread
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
