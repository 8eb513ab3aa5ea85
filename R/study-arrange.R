# Putting spots in the core's order.

arrange_tissue <- function(tissue, run) {
  scan <- function(modality) {
    summary <- summarize_view(raw_view(modality), run)
    check_finite_values(summary, modality, tissue$spot_names[tissue$fitted] %||% tissue$fitted)
    summary
  }
  summaries <- lapply(tissue$modalities, scan)
  content <- if (length(summaries) > 0) summaries[[1]]$totals else numeric(length(tissue$fitted))
  order <- curve_order(tissue$coords, tissue$sample, content, run)
  arrange <- function(modality, summary) {
    summary$totals <- summary$totals[order]
    summary$lengths <- NULL
    summary$oddities <- describe_oddities(summary, modality, tissue)
    replace(subset_modality(modality, order), "raw", list(summary))
  }
  new_study(
    coords = tissue$coords[order, , drop = FALSE], sample = tissue$sample[order],
    batch = tissue$batch[order] %||% one_batch(length(order)), spots = tissue$fitted[order],
    n_input = tissue$n_input, spot_names = tissue$spot_names, y_down = isTRUE(tissue$y_down),
    unplaced = isTRUE(tissue$unplaced), modalities = Map(arrange, tissue$modalities, summaries),
    reading = tissue$reading, self_placed = isTRUE(tissue$self_placed)
  )
}

curve_order <- function(coords, sample, content, run) {
  call_core(
    "curve_order", coords = coords, sample = sample, weights = as.double(content), run = run
  )
}

# A study of the spots that have values in `present`, for work on a stored result.
# `place` is the order that the fit had them in, where that is known.
placed_study <- function(positions, present, content, run, place = NULL) {
  spots <- which(present & !is.na(positions$sample), useNames = FALSE)
  coords <- take_rows(positions$coords, spots)
  unplaced <- anyNA(coords)
  if (unplaced) {
    coords <- cbind(as.double(spots), 0)
  }
  sample <- positions$sample[spots]
  order <- if (!is.null(place)) order(place[spots])
  # The core needs each section's spots together, which a regrouping may have undone.
  if (is.null(order) || anyDuplicated(rle(as.integer(sample[order]))$values)) {
    order <- curve_order(coords, sample, content[spots], run)
  }
  new_study(
    coords = coords[order, , drop = FALSE], sample = sample[order], spots = spots[order],
    n_input = length(present), unplaced = unplaced
  )
}
