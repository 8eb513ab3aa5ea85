# A study is what the methods fit: the spots of a tissue or a cohort, in the core's own order
# (section by section, along a space-filling curve). Only new_fit() goes back to the input's order.
#
#   coords, sample, batch   one per spot
#   spots                   each spot's place among the `n_input` of the input
#   modalities              for each: features, kind, and `raw`, the summary of its values
#   shards                  the spots that are read together: all of them, or a cohort's sections
#   graph                   the user's own graph, if any

open_study <- function(x, coords, sample, batch, assay, layer, graph, run) {
  reading <- list(coords = coords, sample = sample, assay = assay, layer = layer)
  study <- if (is_cohort(x)) {
    open_cohort(x, reading, batch, run)
  } else {
    arrange_tissue(read_tissue_with(graph, x, coords, sample, batch, assay, layer), run)
  }
  study$graph <- arrange_graph(graph, study)
  # Downstream functions find the positions and counts again by these names.
  is_name <- \(value) is.character(value) && length(value) < max(study$n_input, 2)
  study$reading <- Filter(is_name, reading)
  study
}

# With a graph of their own, users need no positions.
read_tissue_with <- function(graph, x, coords, ...) {
  if (is.null(graph) || !is.null(coords)) {
    return(read_tissue(x, coords, ...))
  }
  tryCatch(read_tissue(x, coords, ...), cantons_error_no_coords = function(error) {
    n <- list_spots(as_containers(x))$n
    c(read_tissue(x, cbind(x = seq_len(n), y = 0), ...), unplaced = TRUE)
  })
}

arrange_tissue <- function(tissue, run) {
  scan <- function(modality) {
    summary <- summarize_view(raw_view(modality, tissue$batch), run)
    check_finite_values(summary, modality, tissue$spot_names[tissue$fitted] %||% tissue$fitted)
    summary
  }
  summaries <- lapply(tissue$modalities, scan)
  content <- if (length(summaries) > 0) summaries[[1]]$totals else numeric(length(tissue$fitted))
  order <- call_core(
    "curve_order",
    coords = tissue$coords, sample = tissue$sample, weights = content, run = run
  )
  arrange <- function(modality, summary) {
    summary$totals <- summary$totals[order]
    summary$lengths <- NULL
    summary$oddities <- describe_oddities(summary, modality, tissue)
    c(subset_modality(modality, order), list(raw = summary))
  }
  list(
    coords = tissue$coords[order, , drop = FALSE], sample = tissue$sample[order],
    batch = tissue$batch[order], spots = tissue$fitted[order], n_input = tissue$n_input,
    spot_names = tissue$spot_names, y_down = tissue$y_down, unplaced = isTRUE(tissue$unplaced),
    modalities = Map(arrange, tissue$modalities, summaries), shards = list(seq_along(order))
  )
}

# A study of positions alone, from an object or a table.
open_positions <- function(x, coords, sample, run) {
  arrange_tissue(read_positions(x, coords, sample), run)
}

# A study of the spots that have values in `present`, for work on a stored result.
# `place` is the order that the fit had them in, where that is known.
placed_study <- function(positions, present, weights, run, place = NULL) {
  spots <- which(present & !is.na(positions$sample))
  coords <- take_rows(positions$coords, spots)
  unplaced <- anyNA(coords)
  if (unplaced) {
    coords <- cbind(as.double(spots), 0)
  }
  sample <- positions$sample[spots]
  order <- if (!is.null(place)) order(place[spots])
  # The core needs each section's spots together, which a regrouping may have undone.
  if (is.null(order) || anyDuplicated(rle(as.integer(sample[order]))$values)) {
    order <- call_core(
      "curve_order",
      coords = coords, sample = sample, weights = as.double(weights[spots]), run = run
    )
  }
  list(
    coords = coords[order, , drop = FALSE], sample = sample[order], spots = spots[order],
    n_input = length(present), unplaced = unplaced
  )
}

n_spots <- function(study) length(study$spots)

# A vector or matrix over the study's spots, as one over the input's, with NA for the rest.
in_input_order <- function(values, study) {
  rows <- rep(NA_integer_, study$n_input)
  rows[study$spots] <- seq_along(study$spots)
  if (is.matrix(values)) values[rows, , drop = FALSE] else values[rows]
}

only_modality <- function(study) {
  if (length(study$modalities) > 1) {
    abort_cantons(
      c(
        "This method takes one modality, not {.val {names(study$modalities)}}.",
        i = "Use {.fn find_domains} or {.fn run_smodel} for several."
      ),
      "modalities"
    )
  }
  names(study$modalities)
}

# fun(view, shard, ..., run) for each shard, where the view is bound to that shard's values and
# `shard` holds its coords, sample, and part of each graph in `penalty`. One pass over the data.
# The results are joined by `combine`, two at a time and in the study's order of spots.
map_shards <- function(study, view, fun, ..., combine = c, penalty = list(), run) {
  if (!is.null(view$scores)) {
    return(fun(view, list(penalty = penalty), ..., run = run))
  }
  if (!is.null(study$cohort)) {
    return(
      map_cohort_shards(study, view, fun, ..., combine = combine, penalty = penalty, run = run)
    )
  }
  view$modality <- subset_features(study$modalities[[view$name]], view$features)
  shard <- list(coords = study$coords, sample = study$sample, penalty = penalty)
  fun(view, shard, ..., run = run)
}

subset_features <- function(modality, features) {
  index <- match_names(modality$features, features)
  reindex <- \(part) replace(part, "features", list(index[part$features]))
  modality$parts <- lapply(modality$parts, reindex)
  modality$features <- features
  modality
}
