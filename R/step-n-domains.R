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
  most <- min(max(n %/% tuning$domain_spots, tuning$shortest_ladder), n, max_domains)
  for (top in unique(pmin(tuning$ladder_tops, most))) {
    weighed <- weigh_numbers(pictures, ladder_levels(top), run)
    if (!still_rising(weighed$evidence) && weighed$left < tuning$ladder_rest) break
  }
  evidence <- weighed$evidence
  k <- evidence$n_domains[evidence$chosen]
  if (k >= tuning$near_top * max_domains) {
    inform_cantons(
      "Chose {k} domains, and can find {max_domains} at most. There may be more.", "most_domains"
    )
  }
  if (weighed$is_distinct) {
    most <- min(top, tuning$every_number)
    evidence <- move_choice(evidence, with_small_domains(pictures, k, most, run))
  }
  evidence$level <- natural_levels(evidence)
  at_level(evidence, level)
}

# The number `k` is the one chosen and some small domains, so it takes that one's score.
move_choice <- function(evidence, k) {
  evidence$score[evidence$n_domains == k] <- evidence$score[evidence$chosen]
  evidence$chosen <- evidence$n_domains == k
  evidence
}

at_level <- function(evidence, level) {
  row <- c(which(evidence$level %in% level), which(evidence$level %in% "auto"))[[1]]
  evidence$chosen <- seq_len(nrow(evidence)) == row
  list(n_domains = evidence$n_domains[[row]], evidence = evidence)
}

# Every small number, and then steps of an eighth.
ladder_levels <- function(top) {
  steps <- round(tuning$every_number * 1.125^seq_len(25))
  unique(c(seq(2, min(top, tuning$every_number)), steps[steps < top / 1.05], top))
}

# Whether the highest numbers do about as well as any, so that the best may lie beyond them.
still_rising <- function(evidence) {
  place <- evidence$n_domains / max(evidence$n_domains)
  place[evidence$chosen] >= tuning$near_top ||
    max(evidence$stability[place >= 0.8]) >= max(evidence$stability[place >= 0.25])
}

# list(evidence, is_distinct, left). `evidence` has each level's `n_domains`, `score` and
# `stability`, and which is `chosen`. `left` is the share of the pattern that even the highest level
# leaves unexplained.
weigh_numbers <- function(pictures, levels, run) {
  size <- max(tuning$ladder_spots, tuning$domain_spots * max(levels))
  spots <- with_neighbours(even_sample(seq_len(nrow(pictures$scores)), size), pictures$graph)
  graph <- if (!is.null(pictures$graph)) sub_graph(pictures$graph, spots)
  count <- max(tuning$ladder_bases, ceiling(4 * tuning$ladder_bases / length(pictures$strengths)))
  start <- ceiling(1.5 * max(levels, tuning$every_number))
  ladders <- lapply(seq_along(pictures$strengths), function(i) {
    points <- picture_at(pictures, i, run)[spots, , drop = FALSE]
    bases <- base_clusterings(points, levels, start, count, own_stream(run, i))
    list(picture = i, points = points, bases = bases)
  })
  tried <- ladders[seq_len(max(pictures$middle - 1, 1))]
  distinct <- best_distinct(tried, pictures, levels, graph, run)
  scores <- distinct %||% graded_scores(ladders, pictures, levels, run)
  evidence <- data.frame(n_domains = levels, scores[c("score", "stability")])
  evidence$chosen <- seq_along(levels) == which.max(scores$score)
  list(evidence = evidence, is_distinct = !is.null(distinct), left = scores$left)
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

# The spots and one neighbour of each, so that a sample keeps some edges.
with_neighbours <- function(spots, graph) {
  if (is.null(graph)) {
    return(spots)
  }
  linked <- spots[graph@p[spots + 1L] > graph@p[spots]]
  middle_edges <- (graph@p[linked] + graph@p[linked + 1L]) %/% 2L + 1L
  sort(union(spots, graph@i[middle_edges] + 1L))
}
