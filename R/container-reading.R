# How data is read. A call's arguments make a *reading*. Once the data is open, the reading is
# resolved to names and saved in the fit, and every later call starts from what was saved.

# `saved` is a fit's reading, which stands in for whatever the arguments leave open.
new_reading <- function(coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                        graph = NULL, saved = NULL) {
  check_names(assay)
  check_names(layer)
  structure(
    list(
      coords = coords, sample = sample, batch = batch, assay = unname(assay),
      layer = unname(layer), graph = graph, saved = saved
    ),
    class = "cantons_reading"
  )
}

# What a fit keeps of a reading:
#   modality, assay, layer   for each modality, its name and where it was found
#   assay_named              whether the user chose the assay
#   coords, sample, batch    names, or NULL for the object's own and for values that were passed
#   own_graph                whether the user passed a graph
save_reading <- function(reading, modalities, n_input) {
  found <- \(field) unname(vapply(modalities, `[[`, character(1), field))
  names_in <- function(value) {
    if (is.character(value) && is.null(dim(value)) && length(value) < max(n_input, 2)) value
  }
  list(
    modality = names(modalities), assay = found("assay"), layer = found("layer"),
    assay_named = !is.null(reading$assay) || isTRUE(reading$saved$assay_named),
    coords = names_in(reading$coords), sample = names_in(reading$sample),
    batch = if (isFALSE(reading$batch)) FALSE else names_in(reading$batch),
    own_graph = !is.null(reading$graph)
  )
}

# A saved reading for one modality alone: that in `assay`, or else the first.
saved_modality <- function(saved, assay = NULL) {
  fields <- c("modality", "assay", "layer")
  place <- modality_place(saved, assay)
  if (!is.null(saved)) replace(saved, fields, lapply(saved[fields], `[`, place))
}

modality_place <- function(saved, assay) c(stats::na.omit(match(assay, saved$assay)), 1L)[[1]]

# The reading, with the saved names of positions and groups wherever `containers` have them.
recall_names <- function(reading, containers) {
  holds <- function(names, container) {
    reductions <- if (length(names) == 1) container_reduction_names(container)
    all(names %in% c(names(container_columns(container)), reductions))
  }
  for (field in c("coords", "sample", "batch")) {
    names <- reading$saved[[field]]
    usable <- is.character(names) && all(vapply(containers, holds, logical(1), names = names))
    if (is.null(reading[[field]]) && usable) {
      reading[[field]] <- names
    }
  }
  reading
}

# container_modalities(), from the saved assay and layer where the reading names none.
recall_modalities <- function(container, reading) {
  saved <- reading$saved
  if (is.null(saved) || !(is.null(reading$assay) || identical(reading$assay, saved$assay))) {
    return(container_modalities(container, reading$assay, reading$layer))
  }
  assay <- reading$assay %||% recall_assay(container, saved)
  modalities <- container_modalities(
    container, assay, reading$layer %||% recall_layer(container, saved)
  )
  several <- length(modalities) > 1 && length(modalities) == length(saved$modality)
  if (several) rlang::set_names(modalities, saved$modality) else modalities
}

# Another object may call its counts otherwise. Of several assays, though, the default can't stand
# in for one that the user chose.
recall_assay <- function(container, saved) {
  known <- container_assay_names(container)
  if (all(saved$assay %in% known)) {
    return(saved$assay)
  }
  chosen <- saved$assay_named && length(setdiff(known, c("rna", "main"))) > 1
  if (is_object(container) && (chosen || length(saved$assay) > 1)) {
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
