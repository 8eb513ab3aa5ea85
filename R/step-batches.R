# Centring each batch removes its technical offset, but also a real difference in what it holds,
# such as a missing layer. In an embedding both are one shift per batch. The shift that lays a
# batch's clusters best over the others' undoes the second and keeps the first.

align_batches <- function(embedding, batch, run, removed = NULL) {
  if (nlevels(batch) == 1) {
    return(embedding)
  }
  embedding + by_spot(batch_shifts(embedding, batch, run, removed), batch)
}

# A row per batch as a row per spot.
by_spot <- function(rows, batch) unname(rows)[as.integer(batch), , drop = FALSE]

centre_batches <- function(values, batch) {
  values - by_spot(group_means(values, as.integer(batch)), batch)
}

# Batches x components: what centring took from the scores that `loadings` map to the views.
removed_by_centring <- function(views, loadings, weights = rep(1, length(views))) {
  removed <- function(view, map) {
    # Pearson residuals are centred already by their expected shares, which are per batch.
    shares <- rowMeans(view$factors)
    by_shares <- (view$factors - shares) * sqrt(mean(view$sizes) * reciprocal(shares))
    crossprod((view$centres + by_shares) * view$weights, map)
  }
  Reduce(`+`, Map(removed, views, least_squares_maps(loadings, weights)))
}

# Batches x components, averaging to zero over spots. `removed` may cover the first components only.
batch_shifts <- function(embedding, batch, run, removed = NULL) {
  members <- split(seq_along(batch), batch)
  shifts <- matrix(0, length(members), ncol(embedding))
  removed <- removed %||% shifts
  turns <- order(-lengths(members), vapply(members, min, integer(1)))
  reference <- landmarks(embedding, members[[turns[[1]]]], run)
  for (i in turns[-1]) {
    own <- landmarks(embedding, members[[i]], run)
    shifts[i, ] <- register(own, reference, removed[i, ] - removed[turns[[1]], ])
    # The first few batches join the reference, in case the largest lacks a domain.
    if (length(reference$sizes) < 4 * n_landmarks) {
      reference$centres <- rbind(reference$centres, sweep(own$centres, 2, shifts[i, ], "+"))
      reference$sizes <- c(reference$sizes, own$sizes)
    }
  }
  sweep(shifts, 2, colSums(shifts * lengths(members)) / length(batch))
}

# Each batch of new spots, shifted to lie over the `reference` spots. They were not centred on
# their own means, so no shift at all is the likeliest.
align_to <- function(embedding, batch, reference, run) {
  reference <- landmarks(reference, seq_len(nrow(reference)), run)
  shift <- \(spots) register(landmarks(embedding, spots, run), reference, numeric(ncol(embedding)))
  shifts <- do.call(rbind, lapply(split(seq_along(batch), batch), shift))
  embedding + by_spot(shifts, batch)
}

n_landmarks <- 24

# Centres of small clusters and their sizes. `width` is a squared distance between the size of one
# cluster and that of the whole cloud, which spans about one domain.
landmarks <- function(embedding, spots, run) {
  points <- embedding[even_sample(spots, 4000), , drop = FALSE]
  count <- min(n_landmarks, ceiling(nrow(points) / 10))
  labels <- number_by_size(kmeans_clusters(points, count, run, restarts = 2)$labels)
  centres <- group_means(points, labels)
  spread <- sum((points - centres[labels, , drop = FALSE])^2) / nrow(points)
  extent <- sum(centre_columns(points)^2) / nrow(points)
  list(centres = centres, sizes = tabulate(labels), width = max(sqrt(spread * extent) / 2, 1e-12))
}

# The shift of `own` landmarks that leaves the most landmarks, on both sides, with a match. Among
# shifts that do about equally well, the one nearest to `expected` is taken.
register <- function(own, reference, expected) {
  pairs <- expand.grid(own = seq_along(own$sizes), reference = seq_along(reference$sizes))
  differences <- reference$centres[pairs$reference, , drop = FALSE] -
    own$centres[pairs$own, , drop = FALSE]
  # Pairs x shifts: how well a shift lays the one landmark on the other, by a Gaussian of their
  # distance. The floor keeps a shift that matches nothing finite.
  terms <- cbind(2 * differences, -rowSums(differences^2), -1) / (2 * reference$width)
  closeness <- \(shifts) exp(tcrossprod(terms, cbind(shifts, 1, rowSums(shifts^2)))) + 1e-200
  coverage <- function(closeness) {
    closeness <- matrix(closeness, length(own$sizes))
    matched <- \(rows, sizes) {
      stats::weighted.mean(rows[cbind(seq_along(sizes), max.col(rows, "first"))], sqrt(sizes))
    }
    matched(closeness, own$sizes) + matched(t(closeness), reference$sizes)
  }
  # Mean shift moves each start to the nearest peak in the density of differences.
  shifts <- rbind(
    0,
    -colSums(own$centres * proportions(own$sizes)) +
      colSums(reference$centres * proportions(reference$sizes)),
    sample_rows(differences, 100)
  )
  weighted <- sqrt(own$sizes[pairs$own] * reference$sizes[pairs$reference]) * cbind(1, differences)
  for (step in seq_len(12)) {
    sums <- crossprod(closeness(shifts), weighted)
    shifts <- sums[, -1, drop = FALSE] / sums[, 1]
  }
  covered <- apply(closeness(shifts), 2, coverage)
  surprise <- colSums((t(first_columns(shifts, length(expected))) - expected)^2)
  shifts[which.min(ifelse(covered >= 0.75 * max(covered), surprise, Inf)), ]
}
