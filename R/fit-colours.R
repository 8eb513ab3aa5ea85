# The colours of a labelling.

# Arranging takes time by the fourth power of the number of domains.
max_arranged_colours <- 150

# Past a dozen domains, colours go by which of them touch and, given an `embedding`, by which are
# alike. `positions` is list(coords, sample), and is read only then.
labelling_colours <- function(domain, positions, embedding = NULL) {
  if (nlevels(domain) <= n_plain_colours || nlevels(domain) > max_arranged_colours) {
    return(palette_colours(levels(domain)))
  }
  placed <- !is.na(domain) & !is.na(positions$sample) & is.finite(rowSums(positions$coords))
  spots <- even_sample(which(placed), 1e5)
  colours <- arrange_colours(
    touch_weights(domain, positions, spots), kinship_weights(domain, embedding, spots)
  )
  stats::setNames(colours, levels(domain))
}

# Domains x domains: 1 for a pair with a fair part of either's border, and less for less.
touch_weights <- function(domain, positions, spots) {
  contacts <- call_core(
    "contacts",
    coords = as_double(positions$coords[spots, 1:2, drop = FALSE]), domain = domain[spots],
    sample = positions$sample[spots], min_spots = 1L, run = single_thread
  )
  border <- as.matrix(Matrix::sparseMatrix(
    contacts$domain, contacts$neighbour,
    x = contacts$border, dims = rep(nlevels(domain), 2), symmetric = TRUE
  ))
  share <- border * reciprocal(rowSums(border))
  fair_share <- 0.05
  pmin(pmax(share, t(share)) / fair_share, 1)
}

# Domains x domains: 1 for a domain's nearest in the embedding, and falling with the rank.
kinship_weights <- function(domain, embedding, spots) {
  weights <- diag(0, nlevels(domain))
  if (is.null(embedding)) {
    return(weights)
  }
  spots <- spots[!is.na(embedding[spots, 1])]
  sums <- rowsum(cbind(1, embedding[spots, , drop = FALSE]), as.integer(domain)[spots])
  seen <- as.integer(rownames(sums))
  distances <- as.matrix(stats::dist(sums[, -1, drop = FALSE] / sums[, 1]))
  weights[seen, seen] <- 1 / pmax(apply(distances, 1, rank) - 1, 1)
  diag(weights) <- 0
  (weights + t(weights)) / 2
}

result_colours <- function(result, positions) {
  labelling_colours(result$domain, positions, result$embedding)
}
