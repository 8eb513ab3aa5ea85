# How large a batch's technical effect is, and which of its landmarks the reference has too.
#
# Tissue that differs in what it holds moves a batch's mean within the space in which spots vary.
# A technical effect hits features one by one, so nearly all of it lies outside that space, and
# the part outside says how large the part inside can be.

# Compares each batch in turn with those before it, or else with a fit's `reference` alone, so that
# a new section's result does not depend on its company.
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
      step <- found[c("blend", "spread", "shares", "trust")]
      steps[[batch]] <- c(step, list(own = own, reference = kept))
    }
    if (is.null(reference)) {
      kept <- c(kept, newcomers(own, found$novelty, length(kept)))
    }
  }
  list(
    group = landmarks$group, sizes = landmarks$sizes, steps = steps, kept = kept, effects = effects,
    reference = c(take_landmarks(all, kept), list(units = units))
  )
}

# From zero to one, how well the batches that moved were matched. Where they could only be centred,
# what is left of their differences is perfectly smooth, and any search for smoothness finds it.
batch_trust <- function(view) {
  stats::median(unlist(lapply(view$matching$steps, `[[`, "trust")) %||% 1)
}

# From the largest down, but the most typical of the large ones first: the rest are moved to it.
batch_turns <- function(members, landmarks) {
  sizes <- vapply(members, \(own) sum(landmarks$sizes[own]), numeric(1))
  turns <- order(-sizes)
  large <- utils::head(turns[sizes[turns] >= max(sizes, 0) / 4], 20)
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
# `trust` in the matches is from zero to one.
compare_landmarks <- function(own, reference, of_view = FALSE) {
  # On a view's scale an effect grows with a landmark's depth, and would pass for a new axis.
  space <- landmark_space(own, reference, novel_axes = !of_view)
  effect <- outside_effect(space)
  overlay <- overlay_landmarks(space, effect$size)
  # Landmarks that match poorly, as those of different patients' tumours do, say little about the
  # shift. It then leans towards the one that centres the batch on the reference.
  trust <- min(sum(space$own_shares * overlay$closeness) / tuning$batch_matched, 1)^2
  centring <- as.vector(space$own_shares %*% space$own)
  blend <- blend_landmarks(space, trust * overlay$shift + (1 - trust) * centring)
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
    spread = proportions(shares * near, 2), trust = trust,
    shift = as.vector((own$profiles - reference$profiles %*% blend) %*% shares)
  ))
}
