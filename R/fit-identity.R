# Whether data holds the very spots that a fit was made from. Names can't tell, since every Visium
# slide has the same barcodes, and nor can positions on a lattice. The spots' depths can.

# What a fit knows of the counts in its `rows`, or NULL if it knows nothing.
fit_witness <- function(fit, rows = seq_along(fit$depth)) {
  if (!is.null(fit$depth) && fit$preprocessing[[1]]$recipe != "none") {
    list(depth = fit$depth[rows], reading = fit$reading, features = fit$preprocessing[[1]]$features)
  }
}

# Whether the spots of `x` have the witness's depths. NA if `x` lacks the counts that would tell.
has_same_depths <- function(x, witness) {
  if (is.null(witness)) {
    return(NA)
  }
  reading <- new_reading(saved = saved_modality(witness$reading, witness$reading$assay[[1]]))
  input <- tryCatch(read_modalities(x, reading), cantons_error = \(error) NULL)
  modality <- input$modalities[[1]]
  known <- even_sample(which(!is.na(witness$depth[input$fitted])), compared_spots[["most"]])
  if (length(known) < compared_spots[["least"]] || !holds_fitted_features(modality, witness)) {
    return(NA)
  }
  modality <- subset_modality(modality, known)
  summary <- summarize_view(raw_view(modality), new_run(threads = 1))
  depths <- cbind(summary$totals, witness$depth[input$fitted[known]])
  is_flat <- apply(depths, 2, \(depth) stats::sd(depth) <= 1e-3 * mean(depth))
  if (!isFALSE(any(is_flat)) || length(summary$negative) > 0 || looks_logged(modality, summary)) {
    return(NA)
  }
  stats::cor(depths, method = "spearman")[1, 2] > min_depth_correlation
}

compared_spots <- c(least = 20, most = 500)

# Filtering genes or removing ambient counts leaves more than this. Adjacent sections have less.
min_depth_correlation <- 0.85

# A few chosen genes say little of a spot's depth.
holds_fitted_features <- function(modality, witness) {
  mean(witness$features %in% modality$features) > 0.9 &&
    length(modality$features) > witness$reading$n_features[[1]] / 2
}

# Whether one set of positions is the other, moved, turned, mirrored or in other units.
is_same_layout <- function(a, b) {
  spots <- even_sample(which(is.finite(rowSums(a) + rowSums(b))), compared_spots[["most"]])
  from <- centre_columns(a[spots, , drop = FALSE])
  to <- centre_columns(b[spots, 1:2, drop = FALSE])
  length(spots) < 2 || sum(qr.resid(qr(from), to)^2) <= 0.01 * sum(to^2)
}

# Stops unless the spots of `x` are the fit's `rows`, as far as can be told.
check_same_spots <- function(fit, x, rows, arg = "data") {
  same <- has_same_depths(x, fit_witness(fit, rows))
  coords <- if (is.na(same) && holds_objects(x)) fit_positions(as_containers(x), fit)$coords
  if (!is.null(coords) && !is_same_layout(coords, fit$coords[rows, , drop = FALSE])) {
    abort_other_spots(arg, "positions")
  }
  if (isFALSE(same)) {
    abort_other_spots(arg, "counts")
  }
}

abort_other_spots <- function(arg, evidence) {
  abort_cantons(
    c(
      "{.arg {arg}} has the names of the fit's spots, but other {evidence}.",
      i = "Is it another slide, or were its spots renumbered? {.fn predict} labels a new section."
    ),
    "mismatch"
  )
}
