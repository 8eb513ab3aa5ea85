# How data is read. A call's arguments make a *reading*. Once the data is open, the reading is
# resolved to names and saved in the fit, and every later call starts from what was saved.

# `saved` is a fit's reading, which stands in for whatever the arguments leave open. Controls that
# `features` names are read like any other feature.
new_reading <- function(coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                        graph = NULL, saved = NULL, features = NULL) {
  check_names(assay)
  check_names(layer)
  named <- unlist(Filter(is.character, if (is.list(features)) features else list(features)))
  structure(
    list(
      coords = coords, sample = sample, batch = batch, assay = unname(assay),
      layer = unname(layer), graph = graph, saved = saved, keep = c(unname(named), saved$keep)
    ),
    class = "cantons_reading"
  )
}

# What a fit keeps of a reading:
#   modality, assay, layer   for each modality, its name and where it was found
#   kind, n_features         for each modality, what it measures and how many features were read
#   left_out, keep           the kinds of the rows that were ignored, by name; features named
#   assay_named              whether the user chose the assay
#   coords, sample, batch    names or FALSE, or NULL for the object's own and for values
#   sample_given             whether the user chose the sections
#   stacked                  whether the batches are the sections within a stack
#   own_graph                whether the user passed a graph
# Fits of format 1 lack those from `kind` to `keep`, `sample_given` and `stacked`.
save_reading <- function(reading, modalities, tissue) {
  found <- \(field) unname(vapply(modalities, `[[`, character(1), field))
  names_in <- function(value) {
    is_names <- is.character(value) && is.null(dim(value)) && length(value) < max(tissue$n_input, 2)
    if (is_names || isFALSE(value)) value
  }
  is_as_before <- !is.null(reading$saved) && is.null(reading$saved$left_out)
  list(
    modality = names(modalities), assay = found("assay"), layer = found("layer"),
    kind = found("kind"), n_features = unname(lengths(lapply(modalities, `[[`, "features"))),
    left_out = if (!is_as_before) unname(lapply(modalities, `[[`, "left_out")),
    keep = reading$keep,
    assay_named = !is.null(reading$assay) || isTRUE(reading$saved$assay_named),
    coords = names_in(reading$coords), sample = names_in(reading$sample),
    batch = names_in(reading$batch), sample_given = !is.null(reading$sample),
    stacked = !is.null(tissue$planes) && identical(tissue$planes, tissue$batch),
    own_graph = !is.null(reading$graph)
  )
}

# A saved reading for one modality alone: that in `assay`, or else the first that is no reduction.
# With no such modality, it leaves the choice to the container.
saved_modality <- function(saved, assay = NULL) {
  if (is.null(saved)) {
    return(NULL)
  }
  fields <- c("modality", "assay", "layer", "kind", "left_out")
  place <- modality_place(saved, assay)
  replace(saved, fields, lapply(fields, \(field) saved[[field]][place]))
}

modality_place <- function(saved, assay) {
  measured <- setdiff(seq_along(saved$assay), which(saved$kind == "reduction"))
  utils::head(c(stats::na.omit(match(assay, saved$assay)), measured), 1)
}

# The reading, with the saved names of positions and groups wherever `containers` have them.
recall_names <- function(reading, containers) {
  holds <- function(names, container) {
    reductions <- if (length(names) == 1) container_reduction_names(container)
    all(names %in% c(names(container_columns(container)), reductions))
  }
  recall <- function(names) {
    if (is.character(names) && all(vapply(containers, holds, logical(1), names = names))) names
  }
  for (field in c("coords", "sample", "batch")) {
    reading[field] <- list(reading[[field]] %||% recall(reading$saved[[field]]))
  }
  # Sections that were passed as values are in a column of the fitted object.
  column <- recall(reading$saved$sample_column)
  if (is.null(reading$sample) && !is.null(column) && !anyNA(stack_column(containers, column))) {
    reading$sample <- column
  }
  reading
}

# find_modalities(), from the saved assay and layer where the reading names none, and without the
# rows that are of another kind.
recall_modalities <- function(container, reading) {
  saved <- reading$saved
  is_recalled <- length(saved$assay) > 0 &&
    (is.null(reading$assay) || identical(reading$assay, saved$assay))
  modalities <- if (is_recalled) {
    assay <- reading$assay %||% recall_assay(container, saved)
    find_modalities(container, assay, reading$layer %||% recall_layer(container, saved))
  } else {
    find_modalities(container, reading$assay, reading$layer)
  }
  is_recalled <- is_recalled && length(modalities) == length(saved$modality)
  if (is_recalled && length(modalities) > 1) {
    names(modalities) <- saved$modality
  }
  # A fit of format 1 counted every row, and its new spots must be read alike.
  if (is_recalled && is.null(saved$left_out)) {
    return(modalities)
  }
  earlier <- if (is_recalled) saved$left_out else list(NULL)
  Map(leave_rows_out, modalities, earlier, MoreArgs = list(keep = reading$keep))
}

# `earlier` is what the fit left out, by types that this container may lack.
leave_rows_out <- function(modality, earlier, keep) {
  if (is.null(modality$left_out) && modality$kind != "reduction") {
    modality <- set_odd_rows_aside(modality, keep)
  }
  earlier <- earlier[!(earlier == "control" & names(earlier) %in% keep)]
  left_out <- c(modality$left_out, earlier)
  if (!all(modality$parts[[1]]$features %in% names(left_out))) {
    modality$left_out <- left_out
  }
  modality
}

# Another object may call its counts otherwise. Of several assays, though, the default can't stand
# in for one that the user chose.
recall_assay <- function(container, saved) {
  known <- container_assay_names(container)
  if (all(vapply(saved$assay, has_modality, NA, container))) {
    return(saved$assay)
  }
  chosen <- saved$assay_named && length(setdiff(known, c("rna", "main"))) > 1
  chosen <- chosen || length(saved$assay) > 1 || identical(saved$kind, "reduction")
  if (is_object(container) && chosen) {
    abort_cantons(
      c(
        "The fit was made from {.val {saved$assay}}, and this object has {.val {known}}.",
        i = "Say which to use with {.arg assay}."
      ),
      c("modalities", "unknown_name")
    )
  }
}

# Raw counts are found by any name. Other values must be there under the name that they had.
recall_layer <- function(container, saved) {
  is_raw <- is.na(saved$layer) | grepl("^counts|^X$", saved$layer)
  if (!all(is_raw) && is_object(container)) replace(saved$layer, is.na(saved$layer), "counts")
}
