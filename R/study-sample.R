# Some of a study's spots, as a study in memory: what a model of large tissue is learned on.

# `spots` must ascend. Values that are on disk are read in one pass.
sample_study <- function(study, spots, run) {
  sample <- take_study_spots(study, spots)
  again <- \(modality) summarized_again(modality, modality$raw$oddities, run)
  replace(sample, "modalities", list(lapply(sample$modalities, again)))
}

# The same, but of the modalities' summaries only the `oddities` are left.
take_study_spots <- function(study, spots) {
  sample <- replace(study, "origins", list(study$spots[spots]))
  sample$modalities <- lapply(study$modalities, function(modality) {
    modality$raw <- modality$raw["oddities"]
    detach_values(subset_modality(modality, spots))
  })
  if (length(spots) == n_spots(study)) {
    return(sample)
  }
  sample$spots <- spots
  sample$coords <- study$coords[spots, , drop = FALSE]
  sample[c("sample", "batch")] <- lapply(study[c("sample", "batch")], \(f) drop_levels(f[spots]))
  sample$graph <- if (!is.null(study$graph)) sub_graph(study$graph, spots)
  sample$whole <- list(sections = tabulate(study$sample), batches = nlevels(study$batch))
  as_own_input(sample)
}

# The study cut off from the input that it came from, whose size then costs nothing.
as_own_input <- function(study) {
  study[c("spots", "n_input")] <- list(seq_len(n_spots(study)), n_spots(study))
  study[c("spot_names", "source")] <- list(NULL)
  study
}

summarized_again <- function(modality, oddities, run) {
  modality$raw <- c(summarize_view(raw_view(modality), run), list(oddities = oddities))
  modality
}

# Whether the core reads the study's values where they lie.
is_at_hand <- function(study) !any(vapply(study$modalities, is_on_disk, logical(1)))
