# The number of domains, read from the data.
#
# Base clusterings merge their way down through a ladder of numbers, which are compared by how well
# the bases agree. Distinct domains show as one number at which the bases all but coincide, and
# leave only noise unexplained. Most tissue is instead graded and nested, and has no true number.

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
  choose_n_domains(pictures, n_domains, run)
}

# `level` is "auto", "coarse" or "fine".
choose_n_domains <- function(pictures, level, run) {
  n <- nrow(pictures$scores)
  if (n < 2) {
    return(list(n_domains = 1, evidence = NULL))
  }
  most <- min(max(n %/% tuning$domain_spots, tuning$usual_domains + 2), n, max_domains)
  for (top in unique(pmin(tuning$ladder_tops, most))) {
    evidence <- weigh_numbers(pictures, ladder_levels(top), run)
    if (!still_rising(evidence) && attr(evidence, "left") < tuning$ladder_rest) break
  }
  if (top == max_domains && evidence$n_domains[evidence$chosen] == top) {
    inform_cantons(
      "Chose {top} domains, the most that can be found. There may be more.", "most_domains"
    )
  }
  attr(evidence, "left") <- NULL
  evidence$level <- natural_levels(evidence)
  at_level(evidence, level)
}

at_level <- function(evidence, level) {
  row <- c(which(evidence$level %in% level), which(evidence$level %in% "auto"))[[1]]
  evidence$chosen <- seq_len(nrow(evidence)) == row
  list(n_domains = evidence$n_domains[[row]], evidence = evidence)
}

# Every number up to 16, and then steps of an eighth.
ladder_levels <- function(top) {
  steps <- round(16 * 1.125^seq_len(25))
  unique(c(seq(2, min(top, 16)), steps[steps < top / 1.05], top))
}

# Whether the highest numbers do about as well as any, so that the best may lie beyond them.
still_rising <- function(evidence) {
  upper <- evidence$n_domains >= 0.8 * max(evidence$n_domains)
  many <- evidence$n_domains >= tuning$usual_domains
  any(evidence$chosen[upper]) ||
    any(many) && max(evidence$stability[upper]) >= max(evidence$stability[many])
}

# A data frame with each level's `n_domains`, `score` and `stability`, and which is `chosen`. Its
# attribute `left` is the share of the pattern that even the highest level leaves unexplained.
weigh_numbers <- function(pictures, levels, run) {
  size <- max(tuning$ladder_spots, tuning$domain_spots * max(levels))
  spots <- with_neighbours(even_sample(seq_len(nrow(pictures$scores)), size), pictures$graph)
  graph <- if (!is.null(pictures$graph)) sub_graph(pictures$graph, spots)
  count <- max(tuning$ladder_bases, ceiling(4 * tuning$ladder_bases / length(pictures$strengths)))
  ladders <- lapply(seq_along(pictures$strengths), function(i) {
    points <- take_rows(picture_at(pictures, i, run), spots)
    run <- own_stream(run, i)
    bases <- base_clusterings(points, levels, start = ceiling(1.5 * max(levels, 16)), count, run)
    list(
      picture = i, points = points, bases = split(bases, rep(seq_len(count), each = length(levels)))
    )
  })
  tried <- ladders[seq_len(max(pictures$middle - 1, 1))]
  distinct <- Filter(Negate(is.null), lapply(tried, distinct_scores, pictures, levels, graph, run))
  scores <- if (length(distinct) > 0) {
    distinct[[which.max(vapply(distinct, \(one) which.max(one$score), integer(1)))]]
  } else {
    graded_scores(do.call(c, lapply(ladders[pictures$graded], `[[`, "bases")), levels, count, run)
  }
  middle <- ladders[[pictures$middle]]
  finest <- middle$bases[[1]][[length(levels)]]
  structure(
    data.frame(n_domains = levels, scores, chosen = seq_along(levels) == which.max(scores$score)),
    left = if (length(distinct) > 0) 0 else within_share(middle$points, finest)
  )
}

# At each level, the mean adjusted Rand index of each base with the one `apart` places on.
level_stability <- function(bases, apart, run) {
  others <- bases[(seq_along(bases) + apart - 1) %% length(bases) + 1]
  rowMeans(matrix(paired_agreement(do.call(c, bases), do.call(c, others), run), length(bases[[1]])))
}

# list(score, stability) if one number of distinct domains shows in this ladder, or else NULL.
distinct_scores <- function(ladder, pictures, levels, graph, run) {
  stability <- level_stability(ladder$bases, 1, run)
  examples <- lapply(ladder$bases[[1]], number_by_size)
  # Of two numbers that are about as stable, the larger says more.
  score <- stability * (levels / max(levels))^0.05
  hopeful <- stability >= tuning$distinct_agreement - 0.1
  score[hopeful] <- score[hopeful] * vapply(
    examples[hopeful], share_of_domains, numeric(1), ladder$points
  )
  best <- which.max(score)
  is_distinct <- stability[[best]] >= tuning$distinct_agreement &&
    coherence(examples[best], graph) >= tuning$distinct_coherence &&
    pattern_left(pictures, ladder, examples[[best]], run) < tuning$distinct_rest
  if (is_distinct) list(score = score, stability = stability)
}

# Agreement between bases of different pictures, evened out over nearby numbers. Few clusters agree
# easily and say little, so a number must be the more stable the further it is from the usual one.
graded_scores <- function(bases, levels, per_picture, run) {
  across <- \(pictures) level_stability(bases, pictures * (per_picture + 1), run)
  stability <- (across(1) + across(2)) / 2
  nearby <- proportions(exp(-outer(log(levels), log(levels), `-`)^2 / (2 * tuning$level_blur^2)), 1)
  away <- log(levels / tuning$usual_domains)
  price <- ifelse(away < 0, tuning$price_of_fewer, tuning$price_of_more) * abs(away)
  list(score = as.vector(nearby %*% stability) - price, stability = stability)
}

# "auto" at the chosen number, and "coarse" and "fine" at the most stable well below and above it.
natural_levels <- function(evidence) {
  k <- evidence$n_domains
  chosen <- k[evidence$chosen]
  best_of <- function(near, any) {
    rows <- which(if (any(near)) near else any)
    rows[which.max(evidence$stability[rows])]
  }
  level <- ifelse(evidence$chosen, "auto", NA)
  level[best_of(k <= chosen / 1.4 & k >= chosen / 3, k < chosen)] <- "coarse"
  level[best_of(k >= chosen * 1.4 & k <= chosen * 3, k > chosen)] <- "fine"
  level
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

# The spots and one neighbour of each, so that a sample keeps some edges.
with_neighbours <- function(spots, graph) {
  if (is.null(graph)) {
    return(spots)
  }
  linked <- spots[graph@p[spots + 1L] > graph@p[spots]]
  middle_edges <- (graph@p[linked] + graph@p[linked + 1L]) %/% 2L + 1L
  sort(union(spots, graph@i[middle_edges] + 1L))
}

# The share of the broad pattern in space that is left once each spot has lost its domain's mean.
# `labels` are those of the `ladder`'s spots.
pattern_left <- function(pictures, ladder, labels, run) {
  if (is.null(pictures$along)) {
    return(within_share(ladder$points, labels))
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

within_share <- function(points, labels) {
  sum(diag(within_scatter(points, labels))) / max(sum(centre_columns(points)^2), 1e-12)
}
