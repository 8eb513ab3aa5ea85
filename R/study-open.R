# From what the user passed to a study.

# A modality on disk with at most `panel` features, all of which will be used, is read only once.
open_study <- function(x, reading, run, panel = 0) {
  study <- if (is_cohort(x)) {
    open_cohort(x, reading, run)
  } else {
    open_tissue(read_tissue_or_graph(x, reading), panel, run)
  }
  with_source(study, x, reading$graph)
}

open_tissue <- function(tissue, panel, run) {
  make_room(tissue$n_input)
  tissue$modalities <- lapply(tissue$modalities, hold_if_small, panel)
  arrange_tissue(tissue, run)
}

with_source <- function(study, x, graph) {
  study$graph <- arrange_graph(graph, study)
  study$reading$own_graph <- !is.null(study$graph)
  study$source <- x
  study
}

# With a graph of their own, users need no positions.
read_tissue_or_graph <- function(x, reading) {
  if (is.null(reading$graph) || !is.null(reading$coords)) {
    return(read_tissue(x, reading))
  }
  tryCatch(read_tissue(x, reading), cantons_error_no_coords = function(error) {
    reading$coords <- cbind(x = seq_len(list_spots(as_containers(x))$n), y = 0)
    c(read_tissue(x, reading), unplaced = TRUE)
  })
}

# A study of positions alone, from an object or a table.
open_positions <- function(x, coords, sample, run) {
  arrange_tissue(read_positions(x, coords, sample), run)
}
