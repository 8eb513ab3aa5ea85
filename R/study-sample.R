# Some of a study's spots, as a study in memory: what a model of large tissue is learned on.

# `spots` must ascend. Values that are on disk or with the workers are read in one pass.
sample_study <- function(study, spots, run) {
  gather <- function(name) {
    modality <- gather_modality(study, name, spots, run)
    oddities <- study$modalities[[name]]$raw$oddities
    modality$raw <- c(summarize_view(raw_view(modality), run), list(oddities = oddities))
    modality
  }
  sample <- new_study(
    coords = study$coords[spots, , drop = FALSE], sample = drop_levels(study$sample[spots]),
    batch = drop_levels(study$batch[spots]), spots = study$spots[spots], n_input = study$n_input,
    modalities = lapply(rlang::set_names(rlang::names2(study$modalities)), gather),
    unplaced = study$unplaced, reading = study$reading
  )
  sample$is_sample <- length(spots) < n_spots(study)
  sample$graph <- if (!is.null(study$graph)) sub_graph(study$graph, spots)
  sample
}

gather_modality <- function(study, name, spots, run) {
  modality <- study$modalities[[name]]
  of_shard <- function(view, shard, wanted, run) {
    places <- match(shard$spots, wanted)
    lapply(view$modality$parts, function(part) {
      part$spots <- places[part$spots]
      columns <- which(!is.na(part$spots))
      if (length(columns) > 0) {
        block <- while_reading(part, extract_block(part$matrix, columns = columns))
        list(matrix = block, features = part$features, spots = part$spots[columns])
      }
    })
  }
  view <- modality_view(name, modality$features, n_spots(study))
  modality$parts <- Filter(Negate(is.null), map_shards(study, view, of_shard, spots, run = run))
  modality$n_spots <- length(spots)
  structure(modality, class = "cantons_modality")
}

# Whether the core reads the study's values where they lie.
is_at_hand <- function(study) {
  parts <- do.call(c, lapply(study$modalities, `[[`, "parts"))
  !is_cohort_study(study) && all(vapply(parts, \(part) is_in_memory(part$matrix), logical(1)))
}
