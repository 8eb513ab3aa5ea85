# Tissue whose domains are distinct. Smoothing costs small domains and borders, so it stays light
# where that already gives one clear and coherent answer.

# The trial of the finest picture in which `k` distinct domains show, or NULL. A loose cluster is a
# thin structure, or else a cell type that is scattered over one domain. So it yields to a coarser
# picture that has a firm domain of its own in its place.
distinct_trial <- function(pictures, k, run) {
  trials <- list()
  for (i in seq_len(max(pictures$middle - 1, 0))) {
    # Choosing the number may have tried it already.
    trials[[i]] <- rlang::env_cache(pictures$made, paste(i, k), try_picture(pictures, i, k, run))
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
  cohesions <- cohesion(bases, pictures$graph, run)
  best <- utils::head(order(-vapply(cohesions, mean, numeric(1))), tuning$trial_bases / 3)
  pairs <- utils::combn(best, 2)
  coherent <- mean(coherence(bases[best], pictures$graph, run))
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
    kept <- group_means(cbind(+(found == labels)), labels)
    coherence(list(found), pictures$graph, run) + min(kept)
  }
  candidates <- seq(finest, pictures$middle)
  candidates[[which.max(vapply(candidates, merit, numeric(1)))]]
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
