# How large a batch's technical effect is, and which of its landmarks the reference has too.
#
# Tissue that differs in what it holds moves a batch's mean within the space in which spots vary.
# A technical effect hits features one by one, so nearly all of it lies outside that space, and
# the part outside says how large the part inside can be.

# Compares each batch in turn, with the `reference` and the batches before it.
# Landmarks are numbered after the reference's. Returns list(group, sizes, steps, kept, reference,
# effects): `steps` say how to correct each batch that moves, `kept` are the landmarks that make up
# the new `reference`, and `effects` has a row for each batch.
match_batches <- function(study, view, run, reference = NULL) {
  several <- nlevels(study$batch) > 1 || !is.null(reference)
  of_view <- isTRUE(reference$of_view)
  landmarks <- find_landmarks(study, view, run, all_spots = several, of_view)
  units <- reference$units %||% profile_units(study, view)
  landmarks$profiles <- landmarks$profiles * units
  all <- bind_landmarks(reference, landmarks)
  kept <- seq_along(reference$sizes)
  measured <- which(landmarks$sizes > 0)
  members <- split(
    length(kept) + measured, factor(landmarks$batch, unique(landmarks$batch))[measured]
  )
  members <- Filter(length, members)
  members <- members[batch_turns(members, all)]

  effects <- data.frame(batch = levels(study$batch), effect = 0, verdict = "none")
  steps <- list()
  for (batch in names(members)) {
    own <- members[[batch]]
    found <- if (length(kept) > 0) {
      compare_landmarks(take_landmarks(all, own), take_landmarks(all, kept), of_view)
    } else {
      list(effect = 0, verdict = "reference", novelty = rep(1, length(own)))
    }
    effects[effects$batch == batch, -1] <- found[c("effect", "verdict")]
    if (found$verdict == "removed") {
      all$profiles[, own] <- all$profiles[, own] - found$shift
      all$depths[own] <- all$depths[own] / found$depth_ratio
      steps[[batch]] <- c(found[c("blend", "spread", "shares")], list(own = own, reference = kept))
    }
    kept <- c(kept, newcomers(own, found$novelty, length(kept)))
  }
  list(
    group = landmarks$group, sizes = landmarks$sizes, steps = steps, kept = kept, effects = effects,
    reference = c(take_landmarks(all, kept), list(units = units))
  )
}

# From the largest down, but the most typical of the large ones first: the rest are moved to it.
batch_turns <- function(members, landmarks) {
  sizes <- vapply(members, \(own) sum(landmarks$sizes[own]), numeric(1))
  turns <- order(-sizes)
  large <- utils::head(turns[sizes[turns] >= max(sizes) / 4], 20)
  if (length(large) < 3) {
    return(turns)
  }
  features <- utils::head(order(rowMeans(landmarks$noise)), tuning$landmark_features)
  mean_profile <- \(own) rowMeans(landmarks$profiles[features, own, drop = FALSE])
  means <- do.call(rbind, lapply(members[large], mean_profile))
  union(large[which.min(rowSums(as.matrix(stats::dist(means, "manhattan"))))], turns)
}

# Values that are taken as given are compared in standard deviations.
profile_units <- function(study, view) {
  if (view$recipe != "none") {
    return(rep(1, length(view$features)))
  }
  modality <- study$modalities[[view$name]]
  rows <- match(view$features, modality$features)
  means <- rowSums(modality$raw$sum)[rows] / n_spots(study)
  reciprocal(sqrt(pmax(rowSums(modality$raw$sum_of_squares)[rows] / n_spots(study) - means^2, 0)))
}

bind_landmarks <- function(a, b) {
  list(
    profiles = cbind(a$profiles, b$profiles), noise = cbind(a$noise, b$noise),
    sizes = c(a$sizes, b$sizes), depths = c(a$depths, b$depths)
  )
}

take_landmarks <- function(landmarks, columns = TRUE, features = TRUE) {
  take <- \(field) if (is.matrix(field)) field[features, columns, drop = FALSE] else field[columns]
  lapply(landmarks[c("profiles", "noise", "sizes", "depths")], take)
}

# The first batches join the reference whole, and later ones only with what it lacks.
newcomers <- function(own, novelty, n_kept) {
  room <- tuning$reference_landmarks - n_kept
  wanted <- novelty > 0.5 | n_kept < tuning$reference_landmarks / 3
  sort(utils::head(own[wanted][order(-novelty[wanted])], max(room, 0)))
}

# list(effect, verdict, novelty), and for an effect that is "removed" its `shift` and `depth_ratio`,
# with `blend` (reference x own: the mixture of the reference that each landmark is), `shares` (how
# much each says about the effect) and `spread` (own x own: whose offsets each one averages).
compare_landmarks <- function(own, reference, of_view = FALSE) {
  # On a view's scale an effect grows with a landmark's depth, and would pass for a new axis.
  space <- landmark_space(own, reference, novel_axes = !of_view)
  effect <- outside_effect(space)
  overlay <- overlay_landmarks(space, effect$size)
  blend <- blend_landmarks(space, hedged_shift(space, overlay))
  shares <- proportions(own$sizes * overlay$closeness^2)
  log_depth <- \(side) log(side$depths / side$sizes)
  deeper <- as.vector(log_depth(own) - log_depth(reference) %*% blend)
  depth_ratio <- exp(sum(shares * deeper))

  # Single cells' landmarks stay far apart whatever is removed, so a large effect need gain less.
  wanted <- tuning$batch_improvement / if (effect$size > tuning$batch_large) 2 else 1
  has_effect <- effect$is_clear && overlay$improvement > wanted
  # Tissue differs in depth too, but not alike in every kind of spot that both sides have.
  unevenness <- sqrt(sum(shares * (deeper - log(depth_ratio))^2))
  is_thinned <- abs(log(depth_ratio)) > max(log(tuning$batch_depth), 3 * unevenness) &&
    space$shared > 2 * tuning$batch_shared
  # A batch of one kind of spot has no variation to share, and only its effect's size can tell.
  is_alike <- if (space$is_uniform) {
    effect$size > tuning$batch_beyond_domains || space$shared > 2 * tuning$batch_shared
  } else {
    space$shared > tuning$batch_shared
  }
  verdict <- if (!has_effect && !is_thinned) {
    "none"
  } else if (is_alike || is_thinned) {
    "removed"
  } else {
    "kept"
  }
  found <- list(effect = if (has_effect) effect$size else 0, verdict = verdict)
  if (verdict != "removed") {
    return(c(found, list(novelty = overlay$novelty)))
  }
  distances <- squared_distances(space$own, space$own)
  extent <- sum(space$own_shares * (distances %*% space$own_shares)) / 2
  near <- exp(-distances / (tuning$batch_reach * extent + 1e-12)) + 0.01
  c(found, list(
    novelty = 1 - overlay$closeness, blend = blend, shares = shares, depth_ratio = depth_ratio,
    spread = proportions(shares * near, 2),
    shift = as.vector((own$profiles - reference$profiles %*% blend) %*% shares)
  ))
}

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
    distances <- squared_distances(own - rep(shift, each = nrow(own)), reference)
    place <- max.col(-distances, "first")
    list(offsets = own - reference[place, , drop = FALSE], distances = row_picks(distances, place))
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
  still <- nearest(numeric(ncol(own)))
  starts <- rbind(0, shares %*% own, sample_rows(still$offsets, 8))
  shifts <- c(list(starts[1, ]), apply(starts, 1, settle, simplify = FALSE))
  plausible <- ncol(own) * (tuning$batch_inside * size)^2 * mean(space$weights^2) + 1e-12
  merit <- \(shift) sum(shares * closeness(nearest(shift)$distances)) - sum(shift^2) / plausible
  shift <- shifts[[which.max(vapply(shifts, merit, numeric(1)))]]

  moved <- nearest(shift)$distances
  outside <- space$outside * space$weights
  before <- still$distances + colSums(outside^2)
  after <- moved + colSums((outside - as.vector(outside %*% shares))^2)
  list(
    shift = shift, closeness = closeness(moved), novelty = 1 - closeness(before / 2),
    improvement = 1 - sum(shares * after / (before + 1e-12))
  )
}

# Landmarks that match poorly, as those of different patients' tumours do, say little about the
# shift. It then leans towards the one that centres the batch on the reference.
hedged_shift <- function(space, overlay) {
  trust <- min(sum(space$own_shares * overlay$closeness) / tuning$batch_matched, 1)^2
  trust * overlay$shift + (1 - trust) * as.vector(space$own_shares %*% space$own)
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
