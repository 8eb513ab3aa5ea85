# A cohort as a study. Positions and per-spot summaries are central. Counts stay with the workers,
# which keep no state: each pass loads a section again.

open_cohort <- function(cohort, reading, batch, run) {
  check_string(reading$sample, null = TRUE, arg = "sample")
  check_names(reading$coords, arg = "coords")
  if (!is.null(batch) && !rlang::is_bool(batch) && !is_string(batch)) {
    abort_argument(batch, "batch", "FALSE, NULL or the name of a metadata column, for a cohort")
  }
  sections <- map_sections(cohort, survey_section, reading, batch, on_workers(run))
  study <- join_surveys(sections, batch)
  study[c("cohort", "reading")] <- list(cohort, reading)
  # Depths must count the shared features only, which the first pass could not know.
  for (name in names(study$modalities)) {
    modality <- study$modalities[[name]]
    raw <- summarize_study(study, new_view(name, modality$features, study$batch), run)
    study$modalities[[name]]$raw <- c(raw, modality["oddities"])
  }
  study
}

# A worker uses the cores that future gives it, and shows no progress.
on_workers <- function(run) {
  sequential <- inherits(future::plan(), "sequential")
  list(seed = run$seed, threads = if (sequential) run$threads, verbose = FALSE)
}

survey_section <- function(section, reading, batch, run) {
  tissue <- read_section_quietly(section, reading, batch)
  study <- arrange_tissue(tissue, do.call(new_run, run))
  study$weight <- sum(study$modalities[[1]]$raw$totals)
  study$order <- match(study$spots, tissue$fitted)
  study$modalities <- lapply(study$modalities, function(modality) {
    list(features = modality$features, kind = modality$kind, oddities = modality$raw$oddities)
  })
  study
}

read_section_quietly <- function(section, reading, batch = FALSE) {
  suppressMessages(
    read_tissue(section, reading$coords, reading$sample, batch, reading$assay, reading$layer),
    classes = "cantons_message"
  )
}

join_surveys <- function(sections, batch) {
  sizes <- vapply(sections, `[[`, integer(1), "n_input")
  fitted <- vapply(sections, n_spots, integer(1))
  # The order in which one object would hold them, so that both give the same domains.
  ranking <- order(-fitted, -vapply(sections, `[[`, numeric(1), "weight"))
  field <- \(name) lapply(unname(sections), `[[`, name)
  samples <- Map(name_samples, field("sample"), names(sections))
  sample <- factor(stack_values(samples[ranking]), unlist(lapply(samples, levels)))
  spot_names <- unlist(field("spot_names"))
  list(
    coords = stack_coords(field("coords")[ranking]), sample = sample,
    batch = if (is.null(batch) || isTRUE(batch)) sample else stack_values(field("batch")[ranking]),
    spots = unlist(Map(`+`, field("spots"), cumsum(sizes) - sizes)[ranking]), n_input = sum(sizes),
    spot_names = if (length(spot_names) == sum(sizes)) spot_names,
    y_down = sections[[1]]$y_down, unplaced = FALSE,
    modalities = join_surveyed_modalities(field("modalities")),
    shards = split(seq_len(sum(fitted)), rep(ranking, fitted[ranking])),
    orders = field("order"), sections = sizes
  )
}

name_samples <- function(sample, section) {
  levels(sample) <- if (nlevels(sample) == 1) section else paste(section, levels(sample), sep = "/")
  sample
}

join_surveyed_modalities <- function(by_section) {
  join <- function(i) {
    each <- lapply(by_section, `[[`, i)
    oddities <- do.call(c, lapply(each, `[[`, "oddities"))
    features <- features_in_all(lapply(each, `[[`, "features"))
    list(features = features, kind = each[[1]]$kind, oddities = oddities)
  }
  rlang::set_names(lapply(seq_along(by_section[[1]]), join), names(by_section[[1]]))
}

map_cohort_shards <- function(study, view, fun, ..., combine, penalty, run) {
  task <- function(spots, order) {
    block <- \(term) replace(term, "graph", list(term$graph[spots, spots, drop = FALSE]))
    shard <- list(
      coords = study$coords[spots, , drop = FALSE], sample = drop_levels(study$sample[spots]),
      penalty = lapply(penalty, block)
    )
    list(view = subset_view(view, spots), shard = shard, order = order)
  }
  turns <- order(vapply(study$shards, min, integer(1)))
  study$cohort$sections <- study$cohort$sections[turns]
  map_sections(
    study$cohort, run_on_section,
    study$reading, match(view$name, names(study$modalities)), fun, on_workers(run), ...,
    each = Map(task, study$shards[turns], study$orders[turns]), combine = combine
  )
}

run_on_section <- function(section, task, reading, modality, fun, run, ...) {
  modality <- read_section_quietly(section, reading)$modalities[[modality]]
  if (modality$n_spots != length(task$order) || !all(task$view$features %in% modality$features)) {
    abort_cantons("The section has changed since it was first read.", "changed")
  }
  task$view$modality <- subset_features(subset_modality(modality, task$order), task$view$features)
  fun(task$view, task$shard, ..., run = do.call(new_run, run))
}
