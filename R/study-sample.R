# Some of a study's spots, as a study in memory: what a model of large tissue is learned on.

# `spots` must ascend. Values that are on disk or with the workers are read in one pass.
sample_study <- function(study, spots, run) {
  summarized <- function(modality, whole) {
    modality$raw <- c(summarize_view(raw_view(modality), run), list(oddities = whole$raw$oddities))
    modality
  }
  sample <- new_study(
    coords = study$coords[spots, , drop = FALSE], sample = drop_levels(study$sample[spots]),
    batch = drop_levels(study$batch[spots]), spots = study$spots[spots], n_input = study$n_input,
    modalities = Map(summarized, gather_modalities(study, spots, run), study$modalities),
    unplaced = study$unplaced, reading = study$reading
  )
  sample$is_sample <- length(spots) < n_spots(study)
  sample$graph <- if (!is.null(study$graph)) sub_graph(study$graph, spots)
  sample
}

gather_modalities <- function(study, spots, run) {
  view_of <- \(name) modality_view(name, study$modalities[[name]]$features, n_spots(study))
  views <- lapply(rlang::set_names(rlang::names2(study$modalities)), view_of)
  is_away <- vapply(views, is_with_workers, logical(1), study = study)
  gather <- function(views, shard, wanted, run) {
    places <- match(shard$spots, wanted)
    of_part <- \(part) hold_part(replace(part, "spots", list(places[part$spots])))
    list(lapply(views, \(view) do.call(c, lapply(view$modality$parts, of_part))))
  }
  here <- lapply(views[!is_away], bind_view, study = study)
  pieces <- c(
    gather(here, list(spots = seq_len(n_spots(study))), spots),
    if (any(is_away)) map_cohort_shards(study, views[is_away], gather, spots, run = run)
  )
  lapply(rlang::set_names(names(views)), function(name) {
    modality <- study$modalities[[name]]
    modality$parts <- do.call(c, lapply(pieces, `[[`, name))
    modality$n_spots <- length(spots)
    structure(modality, class = "cantons_modality")
  })
}

# Whether the core reads the study's values where they lie.
is_at_hand <- function(study) {
  !is_cohort_study(study) && !any(vapply(study$modalities, is_on_disk, logical(1)))
}
