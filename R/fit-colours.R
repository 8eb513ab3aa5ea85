# The colours of a labelling.

# Arranging takes time by the fourth power of the number of domains.
max_arranged_colours <- 150

# Past a dozen domains, colours go by which of them touch and, given an `embedding`, by which are
# alike. `positions` is list(coords, sample), and is read only then.
labelling_colours <- function(domain, positions, embedding = NULL) {
  if (!is_arranged(domain)) {
    return(palette_colours(levels(domain)))
  }
  positions <- tryCatch(positions, cantons_error_no_coords = \(error) NULL)
  spots <- even_sample(which(!is.na(domain)), 1e5)
  colours <- arrange_colours(
    touch_weights(domain, positions, spots), kinship_weights(domain, embedding, spots)
  )
  stats::setNames(colours, levels(domain))
}

is_arranged <- function(domain) {
  nlevels(domain) > n_plain_colours && nlevels(domain) <= max_arranged_colours
}

# Domains x domains: 1 for a pair with a fair part of either's border, and less for less.
touch_weights <- function(domain, positions, spots) {
  coords <- positions$coords[spots, 1:2, drop = FALSE]
  placed <- if (!is.null(coords)) is.finite(rowSums(coords)) & !is.na(positions$sample[spots])
  if (!any(placed)) {
    return(diag(0, nlevels(domain)))
  }
  contacts <- call_core(
    "contacts",
    coords = as_double(coords[placed, , drop = FALSE]), domain = domain[spots[placed]],
    sample = positions$sample[spots[placed]], min_spots = 1L, run = single_thread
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
  spots <- spots[!is.na(embedding[spots, 1])]
  if (length(spots) == 0) {
    return(weights)
  }
  sums <- rowsum(cbind(1, embedding[spots, , drop = FALSE]), as.integer(domain)[spots])
  seen <- as.integer(rownames(sums))
  distances <- as.matrix(stats::dist(sums[, -1, drop = FALSE] / sums[, 1]))
  weights[seen, seen] <- 1 / pmax(apply(distances, 1, rank) - 1, 1)
  diag(weights) <- 0
  (weights + t(weights)) / 2
}

# A fit holds `colours` only where they can't be worked out again: once it has been renamed, or cut
# into parts.
fit_colours <- function(fit) {
  if (identical(names(fit$colours), levels(fit$domain))) {
    return(fit$colours)
  }
  labelling_colours(fit$domain, fit[c("coords", "sample")], fit_embedding(fit))
}

keep_colours <- function(fit) {
  if (is_arranged(fit$domain)) {
    fit$colours <- fit_colours(fit)
  }
  fit
}

# The colours of the labels `domain`, which were made from the `old` ones by renaming, merging or
# splitting. A few plain numbers keep the colours that they always have.
follow_colours <- function(domain, old, colours) {
  if (all(levels(domain) %in% seq_len(n_plain_colours))) {
    return(palette_colours(levels(domain)))
  }
  inherit_colours(domain, old, colours)
}
