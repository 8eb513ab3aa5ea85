# Laying one batch's landmarks over a reference's, in the space in which they vary.

# Both sides' landmarks in the space in which they vary: `own` and `reference` are landmarks x
# axes, the first `rank` of which are the reference's. `outside` is what is left of each of the
# batch's profiles, and `shared` how much of its variation the reference has too.
landmark_space <- function(own, reference, novel_axes) {
  mean_noise <- \(side) 1 / rowSums(1 / side$noise)
  noise <- mean_noise(own) + mean_noise(reference)
  features <- utils::head(order(noise), tuning$landmark_features)
  # A feature counts fully once a landmark measures it to within about a third.
  weights <- 1 / sqrt(1 + 10 * noise[features] * min(length(own$sizes), length(reference$sizes)))
  centre <- rowMeans(reference$profiles[features, , drop = FALSE])
  weighted <- \(side) (side$profiles[features, , drop = FALSE] - centre) * weights
  a <- weighted(own)
  b <- weighted(reference)
  own_shares <- proportions(sqrt(own$sizes))
  variation <- (a - as.vector(a %*% own_shares)) * rep(sqrt(own_shares), each = nrow(a))

  few <- length(features) < tuning$batch_features
  rank <- if (few) length(features) else min(tuning$rank, length(features) %/% 4)
  axes <- leading_axes(b, rank)
  inside <- crossprod(axes, variation)
  novel <- leading_axes(variation - axes %*% inside, if (few || !novel_axes) 0 else rank %/% 3)
  all_axes <- cbind(axes, novel)
  from_noise <- sum((own$noise[features, , drop = FALSE] * weights^2) %*% own_shares)
  chance <- if (few) 0 else ncol(axes) / length(features)
  list(
    own = crossprod(a, all_axes), reference = crossprod(b, all_axes), rank = ncol(axes),
    own_shares = own_shares, outside = (a - all_axes %*% crossprod(all_axes, a)) / weights,
    noise = noise[features], weights = weights, few = few,
    is_uniform = sum(variation^2) < tuning$batch_uniform * from_noise,
    shared = (sum(inside^2) / max(sum(variation^2), 1e-12) - chance) / (1 - chance)
  )
}

leading_axes <- function(profiles, rank) {
  found <- svd(profiles, nv = 0)
  found$u[, utils::head(which(found$d > 1e-6 * max(found$d[[1]], 1e-3)), rank), drop = FALSE]
}

# list(size, is_clear): the standard deviation of the effect over features. Medians ignore the few
# markers of a new cell type. A panel that is too small to have an outside may have any effect.
outside_effect <- function(space) {
  if (space$few) {
    size <- sqrt(mean((space$own_shares %*% space$own)^2))
    return(list(size = size, is_clear = size > tuning$batch_effect))
  }
  precise <- space$noise <= max(stats::median(space$noise), tuning$batch_effect^2 * 2)
  common <- (space$outside %*% space$own_shares)[precise]
  noise <- stats::median(space$noise[precise])
  variance <- stats::mad(common)^2 / (1 - ncol(space$own) / length(precise)) - noise
  size <- sqrt(max(variance, 0))
  list(size = size, is_clear = size > tuning$batch_effect && variance > 2 * noise)
}

# The shift within the space that lays most of the batch on landmarks of the reference, and that an
# effect of that `size` makes plausible. Returns it with each landmark's `closeness` to its match,
# its `novelty` without any shift, and the `improvement` in distance that all of the effect brings.
overlay_landmarks <- function(space, size) {
  own <- space$own
  reference <- space$reference
  shares <- space$own_shares
  nearest <- function(shift) {
    found <- nearest_rows(own - rep(shift, each = nrow(own)), reference)
    list(offsets = own - reference[found$rows, , drop = FALSE], distances = found$distances)
  }
  width <- match_width(reference)
  closeness <- \(distances) width / (width + distances)
  settle <- function(shift) {
    for (step in seq_len(6)) {
      found <- nearest(shift)
      shift <- as.vector(proportions(shares * closeness(found$distances)^2) %*% found$offsets)
    }
    shift
  }
  plausible <- ncol(own) * (tuning$batch_inside * size)^2 * mean(space$weights^2) + 1e-12
  merit <- \(shift, by) sum(by * closeness(nearest(shift)$distances)) - sum(shift^2) / plausible
  # Any one kind of spot can be laid on any other. Only several that match at once are evidence, so
  # a kind counts once however many landmarks it has.
  kinds <- proportions(shares / as.vector(closeness(squared_distances(own, own))^2 %*% shares))
  still <- nearest(numeric(ncol(own)))
  starts <- rbind(0, shares %*% own, still$offsets[utils::head(order(-kinds), 10), , drop = FALSE])
  shifts <- apply(starts, 1, settle, simplify = FALSE)
  shift <- shifts[[which.max(vapply(shifts, merit, numeric(1), kinds))]]
  gains <- \(by) merit(shift, by) > merit(0 * shift, by)
  shift <- shift * (gains(kinds) || gains(shares))

  moved <- nearest(shift)$distances
  outside <- space$outside * space$weights
  before <- still$distances + colSums(outside^2)
  after <- moved + colSums((outside - as.vector(outside %*% shares))^2)
  list(
    shift = shift, closeness = closeness(moved), novelty = 1 - closeness(before / 2),
    improvement = 1 - sum(shares * after / (before + 1e-12))
  )
}

# The squared distance within which two landmarks are the same: their usual gap, or a part of the
# whole cloud where they crowd.
match_width <- function(points) {
  gaps <- squared_distances(points, points) + diag(Inf, nrow(points))
  gap <- if (nrow(points) > 1) stats::median(apply(gaps, 1, min)) else 0
  max(gap, 0.2 * mean(rowSums(points^2)), 1e-9)
}

# A ridge regression on the reference's own axes, whose weights sum to one.
blend_landmarks <- function(space, shift) {
  axes <- seq_len(space$rank)
  reference <- space$reference[, axes, drop = FALSE]
  strengths <- colSums(reference^2)
  places <- (t(space$own) - shift)[axes, , drop = FALSE]
  1 / nrow(reference) + reference %*% (places / (strengths + 0.01 * max(strengths, 0)))
}
