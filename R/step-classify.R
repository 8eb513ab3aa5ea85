# Labelling any spots after some that have labels.

# list(labels, confidence), by linear discriminants. `known` is list(points, labels).
discriminate <- function(points, known, graph, run) {
  classes <- sort(unique(known$labels))
  found <- call_core(
    "discriminate",
    known = known$points, labels = match(known$labels, classes), points = points, run = run
  )
  # Smoothed spots are far from Gaussian, so the odds are much less sure than they claim.
  confidence <- tanh(found$margins / tuning$odds_temperature)
  labels <- classes[found$labels]
  if (!is.null(graph)) {
    # Errors gather at borders.
    confidence <- confidence * (1 + neighbour_agreement(labels, graph, run, alone = 1)) / 2
  }
  list(labels = labels, confidence = confidence)
}

# Labels all `points` after the consensus of those in `rows`.
extend_labels <- function(points, rows, labels, graph, run) {
  known <- list(points = take_rows(points, rows), labels = labels)
  restore_lost(discriminate(points, known, graph, run), rows, labels)
}

# `clusters` were learned from the `labels` of some `rows`. A domain that they have lost gets those
# spots back.
restore_lost <- function(clusters, rows, labels) {
  # Giving a domain its spots back may take the last ones of another.
  repeat {
    lost <- tabulate(clusters$labels, max(as.integer(labels)))[labels] == 0
    if (!any(lost)) {
      return(clusters)
    }
    clusters$labels[rows[lost]] <- labels[lost]
    clusters$confidence[rows[lost]] <- 0
  }
}

# From one for points that lie among the `known` ones of their label, to zero far from them.
familiarity <- function(points, labels, known, run) {
  within <- within_scatter(known$points, known$labels) / nrow(known$points)
  ridge <- diag(0.05 * mean(diag(within)) + 1e-9, ncol(within))
  unit <- backsolve(chol(within + ridge), diag(ncol(within)))
  classes <- sort(unique(known$labels))
  centres <- group_means(known$points, known$labels)
  distance <- function(points, labels) {
    call_core(
      "distances_from_own",
      points = points, labels = match(labels, classes), centres = centres, unit = unit, run = run
    )
  }
  usual <- tapply(distance(known$points, known$labels), known$labels, stats::quantile, 0.95)
  usual <- pmax(usual, stats::median(usual), 1e-9)
  pmin(as.vector(usual)[match(labels, classes)] / distance(points, labels), 1)^2
}
