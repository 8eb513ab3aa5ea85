# Centring each batch removes its technical offset, but also a real difference in what it holds,
# such as a missing layer. In an embedding both are one shift per batch. The shift that lays a
# batch's clusters best over the others' undoes the second and keeps the first.

align_batches <- function(embedding, batch, run) {
  if (nlevels(batch) == 1) {
    return(embedding)
  }
  embedding + batch_shifts(embedding, batch, run)[as.integer(batch), , drop = FALSE]
}

# Batches x components. They average to zero over spots.
batch_shifts <- function(embedding, batch, run) {
  members <- split(seq_along(batch), batch)
  shifts <- matrix(0, length(members), ncol(embedding))
  reference <- NULL
  for (i in order(-lengths(members), vapply(members, min, integer(1)))) {
    own <- landmarks(embedding, members[[i]], run)
    if (!is.null(reference)) {
      shifts[i, ] <- register(own, reference)
      own$centres <- own$centres + rep(shifts[i, ], each = nrow(own$centres))
    }
    if (length(reference$sizes) < 4 * n_landmarks) {
      reference <- list(centres = rbind(reference$centres, own$centres), sizes = c(reference$sizes, own$sizes), spread = reference$spread %||% own$spread)
    }
  }
  shifts - rep(colSums(shifts * lengths(members)) / length(batch), each = nrow(shifts))
}

n_landmarks <- 24

# Centres of small clusters, their sizes, and the mean squared distance of a spot from its centre.
landmarks <- function(embedding, spots, run) {
  points <- embedding[even_sample(spots, 4000), , drop = FALSE]
  labels <- kmeans_clusters(points, min(n_landmarks, ceiling(nrow(points) / 10)), run, restarts = 2)$labels
  centres <- group_means(points, labels)
  sizes <- tabulate(labels)[sort(unique(labels))]
  list(centres = centres, sizes = sizes, spread = (sum(points^2) - sum(sizes * centres^2)) / nrow(points))
}

# The commonest difference between a reference centre and one's own, by mean shift.
register <- function(own, reference) {
  pairs <- expand.grid(own = seq_along(own$sizes), reference = seq_along(reference$sizes))
  differences <- reference$centres[pairs$reference, , drop = FALSE] - own$centres[pairs$own, , drop = FALSE]
  prior <- sqrt(own$sizes[pairs$own] * reference$sizes[pairs$reference])
  width <- max(getOption("w", 0.5) * (own$spread + reference$spread) / 2, 1e-12)
  support <- function(shifts) {
    distances <- outer(rowSums(differences^2), rowSums(shifts^2), `+`) - 2 * tcrossprod(differences, shifts)
    prior * (exp(-pmax(distances, 0) / (2 * width)) + 1e-300)
  }
  candidates <- differences[even_sample(seq_len(nrow(differences)), 600), , drop = FALSE]
  best <- utils::head(order(-colSums(support(candidates))), 5)
  shifts <- rbind(0, candidates[best, , drop = FALSE])
  for (step in seq_len(30)) {
    weights <- support(shifts)
    shifts <- crossprod(weights, differences) / colSums(weights)
  }
  shifts[which.max(colSums(support(shifts))), ]
}

# A row for each label that occurs, in order.
group_means <- function(points, labels) {
  sums <- rowsum(points, labels)
  unname(sums / tabulate(labels)[as.integer(rownames(sums))])
}

# Each batch of new spots, shifted to lie over the `reference` spots.
align_to <- function(embedding, batch, reference, run) {
  reference <- landmarks(reference, seq_len(nrow(reference)), run)
  shift <- \(spots) register(landmarks(embedding, spots, run), reference)
  shifts <- do.call(rbind, lapply(split(seq_along(batch), batch), shift))
  embedding + unname(shifts)[as.integer(batch), , drop = FALSE]
}
