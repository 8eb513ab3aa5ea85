# A cohort as a study. Positions and per-spot summaries are central. Counts stay with the workers,
# which keep no state: each pass loads a section again. Only a small cohort's come back, and spare
# it all further passes.

open_cohort <- function(cohort, reading, run) {
  request <- cohort_request(reading)
  surveys <- map_sections(
    cohort, survey_section, request, on_workers(run), held_bytes() / length(cohort$sections),
    names(cohort$sections)[[1]],
    each = names(cohort$sections)
  )
  study <- join_surveys(surveys, cohort, request)
  in_turn <- unname(surveys[order(vapply(study$shards, min, integer(1)))])
  if (all(vapply(surveys, `[[`, NA, "is_held"))) {
    study$modalities[] <- join_held_modalities(in_turn, run)
    return(study)
  }
  for (i in seq_along(study$modalities)) {
    modality <- study$modalities[[i]]
    each <- lapply(in_turn, \(survey) survey$modalities[[i]])
    # Depths must count the shared features only, which the first pass could not know.
    raw <- if (all(lengths(lapply(each, `[[`, "features")) == length(modality$features))) {
      join_summaries(each, modality$features)
    } else {
      view <- modality_view(names(study$modalities)[[i]], modality$features, n_spots(study))
      summarize_study(study, view, run)
    }
    study$modalities[[i]]$raw <- c(raw, modality["oddities"])
  }
  study
}

# The reading that workers go by. It can hold names, and nothing that is per spot.
cohort_request <- function(reading) {
  if (!isFALSE(reading$sample)) {
    check_string(reading$sample, null = TRUE, arg = "sample")
  }
  check_names(reading$coords, arg = "coords")
  batch <- reading$batch
  if (!is.null(batch) && !rlang::is_bool(batch) && !is_string(batch)) {
    abort_argument(batch, "batch", "FALSE, NULL or the name of a metadata column, for a cohort")
  }
  replace(reading, "graph", list(NULL))
}

# The tissue of the element of that `name`, whose sections are named after it.
read_element_tissue <- function(section, name, reading, speaks) {
  tissue <- read_section_quietly(section, reading, speaks)
  tissue$sample <- name_element_sections(tissue$sample, name)
  if (is.null(tissue$reading$batch)) {
    tissue$batch <- name_element_sections(tissue$batch, name)
  }
  tissue
}

# The order in which one object would hold elements of `fitted` spots and `weights` counts, so that
# both give the same domains.
element_turns <- function(fitted, weights) order(-fitted, -weights)

# The studies of some elements as one study, which takes them in `turns`.
join_studies <- function(studies, turns, modalities) {
  field <- \(name) lapply(unname(studies), `[[`, name)
  sizes <- unlist(field("n_input"))
  spot_names <- unlist(field("spot_names"))
  samples <- field("sample")
  new_study(
    coords = stack_coords(field("coords")[turns]),
    sample = factor(stack_values(samples[turns]), unlist(lapply(samples, levels))),
    batch = stack_values(field("batch")[turns]),
    spots = unlist(Map(`+`, field("spots"), cumsum(sizes) - sizes)[turns]), n_input = sum(sizes),
    spot_names = if (length(spot_names) == sum(sizes)) spot_names, y_down = studies[[1]]$y_down,
    modalities = modalities, reading = studies[[1]]$reading
  )
}

# The `raw` summary of sections whose `modalities` all have the same `features`, in any order.
join_summaries <- function(modalities, features) {
  over_sections <- function(field, join) {
    aligned <- \(own) own$raw[[field]][match(features, own$features), , drop = FALSE]
    Reduce(join, lapply(modalities, aligned))
  }
  list(
    detected = over_sections("detected", `+`), sum = over_sections("sum", `+`),
    sum_of_squares = over_sections("sum_of_squares", `+`), largest = over_sections("largest", pmax),
    totals = unlist(lapply(modalities, \(own) own$raw$totals))
  )
}

# The modalities of some elements' `studies`, which are in memory, with their spots end to end.
join_held_modalities <- function(studies, run) {
  join <- function(i) {
    each <- lapply(studies, \(study) study$modalities[[i]])
    oddities <- do.call(c, lapply(each, \(own) own$raw$oddities))
    joined <- join_modality(lapply(each, with_named_parts), vapply(studies, n_spots, integer(1)))
    summarized_again(joined, oddities, run)
  }
  modalities <- studies[[1]]$modalities
  rlang::set_names(lapply(seq_along(modalities), join), names(modalities))
}

# Its values come along if they take no more than `bytes`.
survey_section <- function(section, name, reading, run, bytes, first) {
  tissue <- read_element_tissue(section, name, reading, speaks = name == first)
  study <- arrange_tissue(tissue, do.call(new_run, run))
  study$weight <- sum(study$modalities[[1]]$raw$totals)
  study$order <- match(study$spots, tissue$fitted)
  entries <- vapply(study$modalities, \(own) sum(own$raw$detected), numeric(1))
  study$is_held <- entry_bytes * sum(entries) <= bytes
  outline <- \(own) unclass(own)[c("features", "kind", "raw")]
  study$modalities <- lapply(study$modalities, if (study$is_held) detach_values else outline)
  study
}

join_surveys <- function(surveys, cohort, request) {
  field <- \(name) lapply(unname(surveys), `[[`, name)
  fitted <- vapply(surveys, n_spots, integer(1))
  turns <- element_turns(fitted, unlist(field("weight")))
  new_cohort_study(
    join_studies(surveys, turns, join_surveyed_modalities(field("modalities"))), cohort, request,
    shards = split(seq_len(sum(fitted)), rep(turns, fitted[turns])), orders = field("order"),
    sizes = vapply(surveys, `[[`, integer(1), "n_input")
  )
}

join_surveyed_modalities <- function(by_section) {
  join <- function(i) {
    each <- lapply(by_section, `[[`, i)
    oddities <- do.call(c, lapply(each, \(own) own$raw$oddities))
    features <- features_in_all(lapply(each, `[[`, "features"))
    list(features = features, kind = each[[1]]$kind, oddities = oddities)
  }
  rlang::set_names(lapply(seq_along(by_section[[1]]), join), names(by_section[[1]]))
}

# A modality as a container stores it, with the names of each part's features.
with_named_parts <- function(modality) {
  name <- \(part) replace(part, "features", list(modality$features[part$features]))
  replace(modality, "parts", list(lapply(modality$parts, name)))
}
