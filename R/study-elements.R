# Passes over the elements of a surveyed cohort, each opened as a study of its own.

# The places of an element's spots among all of the input's.
element_rows <- function(i, survey) sum(survey$sizes[seq_len(i - 1)]) + seq_len(survey$sizes[[i]])

# fun(study, ..., run) on the workers, for the elements `among`. The study has its element's entry
# in `own`. `receive` is as in map_sections().
map_elements <- function(survey, fun, ..., among = seq_along(survey$cohort$sections), own = NULL,
                         receive = NULL, run) {
  cohort <- survey$cohort
  cohort$sections <- cohort$sections[among]
  shared <- survey[intersect(c("request", "reading", "features", "types"), names(survey))]
  task <- function(turn) {
    i <- among[[turn]]
    types <- survey$cell_types
    if (inherits(types, "Matrix")) {
      types <- Matrix::t(types[, element_rows(i, survey), drop = FALSE])
    }
    c(shared, list(
      name = names(cohort$sections)[[turn]], size = survey$sizes[[i]], own = own[[i]],
      graph = if (!is.null(survey$graph)) sub_graph(survey$graph, element_rows(i, survey)),
      cell_types = types
    ))
  }
  map_sections(cohort, run_on_element, fun, on_workers(run), ..., each = task, receive = receive)
}

run_on_element <- function(section, task, fun, run, ...) {
  run <- do.call(new_run, run)
  local_serial_blas()
  tissue <- read_element_tissue(section, task$name, task$request, speaks = is.null(task$reading))
  # The first element's names hold, whatever this one calls its assays.
  tissue$reading <- task$reading %||% tissue$reading
  names(tissue$modalities) <- tissue$reading$modality
  if (!is.null(task$features)) {
    has_all <- \(modality, features) all(features %in% modality$features)
    if (tissue$n_input != task$size || !all(mapply(has_all, tissue$modalities, task$features))) {
      abort_changed()
    }
    tissue$modalities <- Map(subset_features, tissue$modalities, task$features)
  }
  study <- with_source(open_tissue(tissue, tuning$features, run), section, task$graph)
  study <- with_cell_types(study, task$cell_types, run, task$types)
  study$modalities <- lapply(study$modalities, replace, "is_element", TRUE)
  study$own <- task$own
  suppressMessages(fun(study, ..., run = run), classes = "cantons_message")
}

# The `rows` of each element's study, as one study in memory. Elements without any are not loaded.
gather_cohort <- function(survey, rows, run) {
  is_whole <- all(lengths(rows) == survey$fitted)
  take <- function(study, is_whole, run) {
    piece <- take_study_spots(study, study$own)
    if (!is_whole) {
      piece <- as_own_input(piece)
    }
    piece[names(piece) != "source"]
  }
  among <- which(lengths(rows) > 0, useNames = FALSE)
  pieces <- map_elements(survey, take, is_whole, among = among, own = rows, run = run)
  turns <- match(intersect(survey$turns, among), among)
  study <- join_studies(pieces, turns, join_held_modalities(unname(pieces[turns]), run))
  if (!is.null(survey$graph)) {
    study$graph <- as_sparse(Matrix::bdiag(lapply(pieces[turns], `[[`, "graph")))
  }
  if (is_whole) {
    study$sizes <- survey$sizes
  } else {
    study$whole <- list(sections = survey$sections, batches = length(survey$batches))
    origins <- \(piece, i) element_rows(i, survey)[piece$origins]
    study$origins <- unlist(Map(origins, unname(pieces), among))
  }
  study
}
