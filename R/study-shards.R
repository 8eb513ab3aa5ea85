# One pass over a view's values, wherever they are.

# fun(view, shard, ..., run) for each shard: all of the spots, or one element of a cohort. The view
# is bound to that shard's values, and `shard` holds its `spots`, their coords, sample and batch,
# and their part of each graph in `penalty`.
# The results are joined by `combine`, two at a time and in the study's order of spots.
map_shards <- function(study, view, fun, ..., combine = c, penalty = list(), run) {
  if (is_with_workers(study, view)) {
    return(map_cohort_shards(
      study, view, fun, ...,
      combine = combine, penalty = penalty, run = run
    ))
  }
  shard <- c(study[c("coords", "sample", "batch")], list(spots = seq_len(n_spots(study))))
  shard$penalty <- penalty
  fun(bind_view(study, view), shard, ..., run = run)
}

is_with_workers <- function(study, view) {
  is_cohort_study(study) && is_modality_view(view) && is.null(study$modalities[[view$name]]$parts)
}

bind_view <- function(study, view) {
  if (is_modality_view(view)) {
    view$modality <- subset_features(study$modalities[[view$name]], view$features)
  }
  view
}

# map_shards() where each shard is an element of a cohort.
map_cohort_shards <- function(study, view, fun, ..., combine, penalty, run) {
  task <- function(spots, order) {
    block <- \(term) replace(term, "graph", list(sub_graph(term$graph, spots)))
    shard <- list(
      coords = study$coords[spots, , drop = FALSE], sample = drop_levels(study$sample[spots]),
      batch = drop_levels(study$batch[spots]), spots = spots, penalty = lapply(penalty, block)
    )
    list(view = subset_view(view, spots), shard = shard, order = order)
  }
  turns <- order(vapply(study$shards, min, integer(1)))
  study$cohort$sections <- study$cohort$sections[turns]
  map_sections(
    study$cohort, run_on_section,
    request = study$request, names = names(study$modalities), work = fun,
    run = on_workers(run), ...,
    each = \(i) task(study$shards[[turns[[i]]]], study$orders[[turns[[i]]]]), combine = combine
  )
}

# The study's modalities have those `names`, whatever this section calls them.
run_on_section <- function(section, task, request, names, work, run, ...) {
  view <- task$view
  modality <- read_section_quietly(section, request)$modalities[[match(view$name, names)]]
  if (modality$n_spots != length(task$order) || !all(view$features %in% modality$features)) {
    abort_changed()
  }
  view$modality <- subset_features(subset_modality(modality, task$order), view$features)
  work(view, task$shard, ..., run = do.call(new_run, run))
}

# Sections are alike, so one that `speaks` for all says which assay and features it reads.
read_section_quietly <- function(section, reading, speaks = FALSE) {
  spoken <- if (speaks) c("cantons_message_assay", "cantons_message_left_out") else character()
  withCallingHandlers(read_tissue(section, reading), cantons_message = function(message) {
    if (!inherits(message, spoken)) tryInvokeRestart("muffleMessage")
  })
}

summarize_study <- function(study, view, run) {
  summarize <- function(view, shard, run) {
    list(c(summarize_view(view, run), list(batches = levels(view$batch))))
  }
  parts <- map_shards(study, view, summarize, run = run)
  by_batch <- function(field, join) {
    total <- matrix(0, length(view$features), nlevels(view$batch))
    for (part in parts) {
      own <- match(part$batches, levels(view$batch))
      total[, own] <- join(total[, own], part[[field]])
    }
    total
  }
  over_spots <- \(field) unlist(lapply(parts, `[[`, field))
  list(
    detected = by_batch("detected", `+`), sum = by_batch("sum", `+`),
    sum_of_squares = by_batch("sum_of_squares", `+`), largest = by_batch("largest", pmax),
    totals = over_spots("totals"), lengths = over_spots("lengths")
  )
}

abort_changed <- function() {
  abort_cantons("The section has changed since it was first read.", "changed")
}
