# Removing from a view the technical effects that match_batches() found. Each landmark is moved by
# what separates it, and those like it, from their counterparts in the reference. So the effect may
# differ between domains, and tissue that has no counterpart keeps what sets it apart.

# The view, corrected and scaled as one batch. `scaling` is one of scale_view()'s, or NULL.
correct_and_scale <- function(study, view, scaling, run) {
  view$by_ratio <- isTRUE(scaling %in% uncentred_scalings)
  correction <- batch_correction(study, view, run, view$by_ratio)
  if (!is.null(scaling)) {
    view <- scale_view(view, scaling, correction$summary)
  }
  view$landmark_means <- correction$landmark_means
  view$common <- c(view[feature_fields], list(means = view[["means"]]))
  apply_correction(view, correction)
}

# list(offsets, ratios, summary, moved, landmark_means), by the view's `matching`. Values that must
# stay positive are multiplied `by_ratio`, and others have `offsets` taken off: both are features x
# landmarks. `summary` is that of the corrected values. A fit's reference, if the matching had one,
# has the `known` means in this view.
batch_correction <- function(study, view, run, by_ratio, known = NULL) {
  matching <- view$matching
  grouped <- regroup_view(view, matching$group %||% view$batch)
  summary <- summarize_study(study, grouped, run)
  sizes <- rep(batch_sizes(grouped), each = length(view$features))
  before <- summary$sum / pmax(sizes, 1)
  means <- cbind(known, before)
  ratios <- array(1, dim(means))
  for (step in matching$steps) {
    own <- means[, step$own, drop = FALSE]
    expected <- means[, step$reference, drop = FALSE] %*% step$blend
    if (by_ratio) {
      ratios[, step$own] <- steady_ratio(expected %*% step$shares, own %*% step$shares)
      means[, step$own] <- own * ratios[, step$own]
    } else {
      means[, step$own] <- own - (own - expected) %*% step$spread
    }
  }
  own <- utils::tail(seq_len(ncol(means)), ncol(before))
  ratios <- ratios[, own, drop = FALSE]
  offsets <- before * ratios - means[, own, drop = FALSE]
  squares <- summary$sum_of_squares * ratios^2 - 2 * offsets * summary$sum + sizes * offsets^2
  summary <- list(
    sum = rowSums(summary$sum * ratios - sizes * offsets), sum_of_squares = rowSums(squares),
    largest = row_largest(summary$largest * ratios), lengths = summary$lengths
  )
  variances <- view_moments(view, summary)$variances
  list(
    offsets = offsets, ratios = ratios, summary = summary,
    moved = sqrt(colMeans((before - means[, own, drop = FALSE])^2 * reciprocal(variances))),
    landmark_means = means[, matching$kept, drop = FALSE]
  )
}

row_largest <- function(matrix) row_picks(matrix, max.col(matrix, "first"))

# Features that are hardly seen on either side stay near one.
steady_ratio <- function(above, below) {
  floor <- 0.01 * stats::median(below[below > 0]) + 1e-12
  as.vector((pmax(above, 0) + floor) / (below + floor))
}

apply_correction <- function(view, correction) {
  view[c("moved", "lengths")] <- list(correction$moved, correction$summary$lengths)
  if (length(view$matching$steps) == 0) {
    return(view)
  }
  view <- regroup_view(view, view$matching$group)
  view$centres <- (view$centres + correction$offsets) / correction$ratios
  view$weights <- view$weights * correction$ratios
  if (!is.null(view[["means"]])) {
    view$means <- (as.vector(view$means) + correction$offsets) / correction$ratios
  }
  view
}

# A view of one batch, with a column of its settings for each of `groups`.
regroup_view <- function(view, groups) {
  view$batch <- groups
  view[feature_fields] <- lapply(view[feature_fields], \(field) {
    field[, rep(1, nlevels(groups)), drop = FALSE]
  })
  view
}

# A row for each batch: its `effect`, the `verdict` on it, and how far its spots `moved` on average,
# in standard deviations of a feature.
batch_report <- function(study, view) {
  effects <- view$matching$effects %||% view$effects
  if (is.null(effects)) {
    return(NULL)
  }
  moved <- 0
  if (length(view$matching$steps) > 0) {
    moved <- as.vector(tapply(view$moved[view$matching$group], study$batch, mean))
  }
  data.frame(effects[c("batch", "effect")], moved, verdict = effects$verdict)
}
