# Each batch summarised by a few small clusters of like spots, before any smoothing. On single
# cells these landmarks are cell types, which sections share even where their domains differ.

# list(group, batch, sizes, depths, profiles, noise). `group` is each spot's landmark. Unless
# `all_spots` are wanted, those outside a sample get the number after the last. `profiles` are
# features x landmarks, on a scale on which a technical effect adds, and `noise` their variances.
# They are read from the counts, or else `of_view`.
find_landmarks <- function(study, view, run, all_spots = TRUE, of_view = FALSE) {
  count <- min(tuning$landmarks, max(tuning$all_landmarks %/% nlevels(study$batch), 8))
  of_shard <- function(view, shard, count, all_spots, run) {
    pieces <- if (all_spots) list(shard$sample, shard$batch) else shard$batch
    lapply(unname(split(seq_along(shard$batch), pieces, drop = TRUE)), function(spots) {
      spots <- if (all_spots) spots else even_sample(spots, tuning$landmark_spots)
      found <- cluster_piece(view_of_spots(view, spots), count, run)
      c(found, list(spots = shard$spots[spots], batch = as.character(shard$batch[spots[[1]]])))
    })
  }
  pieces <- map_shards(study, view, of_shard, count, all_spots, run = run)
  # The order of the spots, and not of the levels, so that names change nothing.
  pieces <- pieces[order(vapply(pieces, \(piece) piece$spots[[1]], integer(1)))]
  field <- \(name) lapply(pieces, `[[`, name)
  counts <- lengths(field("sizes"))
  group <- rep(sum(counts) + 1L, n_spots(study))
  group[unlist(field("spots"))] <- unlist(Map(`+`, field("labels"), cumsum(counts) - counts))
  landmarks <- list(
    group = new_factor(group, as.character(seq_len(max(group)))),
    batch = rep(unlist(field("batch")), counts), sizes = unlist(field("sizes")),
    depths = unlist(field("depths"))
  )
  if (of_view) {
    landmarks$depths <- landmarks$sizes
    sums <- summarize_study(study, regroup_view(view, landmarks$group), run)$sum
    return(c(landmarks, mean_profiles(sums, landmarks)))
  }
  sums <- do.call(cbind, field("sums"))
  c(landmarks, if (view$recipe == "none") {
    mean_profiles(sums, landmarks)
  } else {
    log_profiles(sums, landmarks)
  })
}

# `view` is bound to the spots of one batch in one section.
cluster_piece <- function(view, count, run) {
  n <- length(view$sizes)
  rows <- even_sample(seq_len(n), tuning$landmark_spots)
  sample <- view_of_spots(view, rows)
  sample <- scale_view(sample, "z", summarize_view(sample, run))
  found <- call_core(
    "components",
    view = sample, penalty = list(), rank = min(tuning$landmark_rank, length(view$features), n),
    tol = 0.1, rough = TRUE, run = run
  )
  count <- min(count, ceiling(n / tuning$landmark_size))
  # Sorted, so that a cohort gives the same landmarks though it may break ties in space otherwise.
  sorted <- order(found$scores[, 1])
  labels <- kmeans_clusters(take_rows(found$scores, sorted), count, run, restarts = 1)$labels
  labels <- number_by_size(labels)[order(sorted)]
  if (n > length(rows)) {
    view[feature_fields] <- sample[feature_fields]
    scores <- view_times(view, found$spectrum$loadings, run)
    labels <- number_by_size(nearest_centres(scores, group_means(found$scores, labels), run)$labels)
  }
  groups <- new_factor(labels, as.character(seq_len(max(labels))))
  list(
    labels = labels, sizes = tabulate(labels[view$sizes > 0], max(labels)),
    depths = as.vector(rowsum(view$sizes, labels)),
    sums = summarize_view(raw_view(view$modality, groups), run)$sum
  )
}

# Logarithms of counts per depth. Each landmark borrows one count's worth of its batch's mean, so
# that a gene-wise factor shifts all of a batch's profiles alike.
log_profiles <- function(sums, landmarks) {
  batch <- match(landmarks$batch, unique(landmarks$batch))
  rates <- t((rowsum(t(sums), batch) + 0.5) / as.vector(rowsum(landmarks$depths, batch) + 1e-9))
  rates <- unname(rates[, batch, drop = FALSE])
  expected <- rates * rep(landmarks$depths, each = nrow(sums))
  list(profiles = log(rates * (sums + 1) / (expected + 1)), noise = 2 / (expected + 1))
}

# In units of each feature's spread, which the caller knows.
mean_profiles <- function(sums, landmarks) {
  per_spot <- rep(1 / pmax(landmarks$sizes, 1), each = nrow(sums))
  list(profiles = sums * per_spot, noise = matrix(per_spot, nrow(sums)))
}
