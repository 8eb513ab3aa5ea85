# A tissue is modalities, positions and sections, aligned by spot. Everything past this file works
# on a tissue, and knows nothing of the container that it came from.

# list(modalities, coords, sample, batch) over the fitted spots, with `fitted` (their indices among
# the `n_input` spots of `x`), `spot_names` (of all these), `y_down` (y is an image row) and the
# `reading` as it was applied. It is `self_placed` if `x` itself holds its positions and sections.
read_tissue <- function(x, reading = new_reading()) {
  containers <- as_containers(x)
  reading <- recall_names(reading, containers)
  check_orientation(containers[[1]], reading$coords)
  spots <- list_spots(containers)
  modalities <- join_modalities(containers, spots, reading)
  measured <- measured_spots(modalities)
  tissue <- select_placed(containers, spots, reading, measured)
  fitted_part <- \(modality) note_sections(subset_modality(modality, tissue$fitted), tissue$sample)
  tissue$modalities <- lapply(modalities, fitted_part)
  tissue$batch <- read_batch(containers, spots, reading$batch, tissue)
  tissue$reading <- save_reading(reading, modalities, tissue)
  asked <- c("coords", "sample")
  tissue$self_placed <- is.null(tissue$notes) && identical(tissue$reading[asked], reading[asked])
  report_left_out(tissue, sum(measured))
  tissue
}

# A tissue without modalities and batch. `x` may also be a table of positions.
read_positions <- function(x, coords = NULL, sample = NULL) {
  if (is_matrix_like(x) && (is.null(coords) || is.vector(coords, "character"))) {
    return(read_position_table(x, coords, sample))
  }
  containers <- as_containers(x)
  check_orientation(containers[[1]], coords)
  spots <- list_spots(containers)
  select_placed(containers, spots, new_reading(coords, sample), rep(TRUE, spots$n))
}

read_position_table <- function(table, coords, sample) {
  keys <- table_keys(table)
  if (is_string(sample) && nrow(table) > 1) {
    check_known(sample, colnames(table), "column")
    is_sample <- colnames(table) == sample
    sample <- table_columns(table)[[sample]]
    table <- table[, !is_sample, drop = FALSE]
  }
  if (!is.null(coords)) {
    check_known(coords, colnames(table), "column")
    table <- list2DF(table_columns(table)[coords])
  }
  spots_only <- matrix(FALSE, 1, nrow(table), dimnames = list(NULL, keys))
  read_positions(spots_only, table, sample)
}

# list(modalities, fitted, n_input, spot_names), for work that needs no positions. A fit needs
# the features that all sections have, and a look at the genes those that any has: see `join`.
read_modalities <- function(x, reading = new_reading(), join = features_in_all) {
  containers <- as_containers(x)
  spots <- list_spots(containers)
  modalities <- join_modalities(containers, spots, reading, join)
  fitted <- which(measured_spots(modalities))
  list(
    modalities = lapply(modalities, subset_modality, fitted),
    fitted = fitted, n_input = spots$n, spot_names = spots$names
  )
}

# Containers may name their default assays differently. The first one's names are used.
join_modalities <- function(containers, spots, reading, join = features_in_all) {
  stored <- lapply(containers, recall_modalities, reading)
  modalities <- lapply(seq_along(stored[[1]]), function(i) {
    join_modality(lapply(stored, `[[`, i), spots$sizes, join)
  })
  labels <- if (rlang::is_dictionaryish(containers)) names(containers) else seq_along(containers)
  noted <- lapply(
    modalities, note_sections, new_factor(rep(seq_along(labels), spots$sizes), as.character(labels))
  )
  rlang::set_names(noted, names(stored[[1]]))
}

measured_spots <- function(modalities) {
  measured <- Reduce(`&`, lapply(modalities, covered_spots))
  if (!any(measured)) {
    abort_cantons(
      c(
        "No spot of {.arg x} is measured in all of {.val {names(modalities)}}.",
        i = "Modalities must share spots. Name fewer in {.arg assay}."
      ),
      "modalities"
    )
  }
  measured
}

select_placed <- function(containers, spots, reading, measured) {
  positions <- locate_spots(containers, reading$coords, reading$sample, measured)
  fitted <- which(measured & !positions$off_tissue)
  if (length(fitted) == 0) {
    abort_cantons(
      c(
        "No spot of {.arg x} lies on the tissue.",
        i = "Check its {.field in_tissue} column and its images, or pass {.arg coords}."
      ),
      "coords"
    )
  }
  tissue <- list(
    coords = take_rows(positions$coords, fitted), fitted = fitted, n_input = spots$n,
    spot_names = spots$names, y_down = positions$y_down, notes = positions$notes
  )
  check_placed(tissue)
  tissue$sample <- fitted_groups(positions$sample, tissue, "sample")
  tissue$planes <- if (!is.null(positions$planes)) drop_levels(positions$planes[fitted])
  for (note in positions$notes) {
    inform_cantons("{note}", "sections")
  }
  tissue
}

# The names, or failing that the numbers, of the first fitted spots for which `flagged` is TRUE.
name_spots <- function(tissue, flagged) {
  spots <- first_few(tissue$fitted[flagged])
  tissue$spot_names[spots] %||% spots
}

check_placed <- function(tissue) {
  coords <- tissue$coords
  unplaced <- if (!is.finite(sum(coords))) !is.finite(rowSums(coords))
  if (any(unplaced)) {
    abort_cantons(
      c(
        "{.arg coords} must be finite, but {sum(unplaced)} spot{?s} ha{?s/ve} an NA or infinite
         position.",
        x = "See {.val {name_spots(tissue, unplaced)}}.",
        i = "Remove such spots, or pass their positions in {.arg coords}."
      ),
      "coords"
    )
  }
  is_one_place <- \(rows) all(t(coords[rows, , drop = FALSE]) == coords[1, ])
  # The last spot nearly always settles it.
  if (nrow(coords) > 1 && is_one_place(nrow(coords)) && is_one_place(TRUE)) {
    abort_cantons(
      c("All spots are at one position.", i = "Pass their true positions in {.arg coords}."),
      "coords"
    )
  }
}

fitted_groups <- function(group, tissue, arg) {
  group <- drop_levels(take_rows(group, tissue$fitted))
  if (has_unlabelled(group)) {
    abort_cantons(
      c(
        "{.arg {arg}} must not be NA, but is for {sum(is.na(group))} spot{?s}.",
        x = "See {.val {name_spots(tissue, is.na(group))}}.",
        i = "Give such spots a label, or remove them."
      ),
      "sample"
    )
  }
  if (nlevels(group) > max(10, length(group) / 2)) {
    abort_cantons(
      c(
        "{.arg {arg}} must group the spots, but has {nlevels(group)} values for {length(group)}.",
        i = "Is it a measurement or a spot's id?"
      ),
      "sample"
    )
  }
  group
}

read_batch <- function(containers, spots, batch, tissue) {
  if (is.null(batch) || isTRUE(batch)) {
    tissue$planes %||% tissue$sample
  } else if (isFALSE(batch)) {
    one_batch(length(tissue$fitted))
  } else {
    fitted_groups(read_grouping(containers, batch, spots), tissue, "batch")
  }
}

report_left_out <- function(tissue, n_measured) {
  if (n_measured < tissue$n_input) {
    inform_cantons(
      "{tissue$n_input - n_measured} spot{?s} {?is/are} not measured in
       {.val {names(tissue$modalities)}}, and will be NA.",
      "unmeasured"
    )
  }
  if (length(tissue$fitted) < n_measured) {
    inform_cantons(
      "{n_measured - length(tissue$fitted)} spot{?s} {?is/are} off the tissue or in no image, and
       will be NA.",
      "off_tissue"
    )
  }
  lapply(tissue$modalities, report_features, read = vapply(tissue$modalities, `[[`, "", "kind"))
}

# `read` are the kinds of all the modalities that are read.
report_features <- function(modality, read) {
  if (!is.null(modality$passed_over)) {
    inform_cantons(
      "Reading {.val {modality$assay}}, since {.val {modality$passed_over}} was derived.", "assay"
    )
  }
  n <- table(factor(modality$left_out, setdiff(names(left_out_notes), read)))
  for (kind in names(n)[n > 0]) {
    inform_cantons(paste("Leaving out {n[[kind]]}", left_out_notes[[kind]]), "left_out")
  }
  if (modality$lost_features) {
    inform_cantons(
      "Using the {length(modality$features)} feature{?s} that all sections share.",
      "shared_features"
    )
  }
}

left_out_notes <- c(
  control = "control feature{?s}.",
  adt = "antibod{?y/ies} among the genes. {.arg assay} can name them as {.val ADT}.",
  atac = "peak{?s} among the genes. {.arg assay} can name them as {.val ATAC}."
)
