# A result in an object is three metadata columns, a reduction, and an entry in the object's record:
# list(entries, latest). A fit's entry is list(fit, own), where `own` says whether its `coords` and
# `sample` can be read from the object again. Labels made from another result have the entry
# list(from, reduction, method). Either may add the labels' `colours`, and the `matches` that named
# them. A fourth column holds the sections, if the user chose other ones
# than the object's own.

result_columns <- function(name) {
  parts <- c("domain", "confidence", "key", "sample")
  rlang::set_names(paste0(name, "_", parts), parts)
}

# A spot's key is the id of its labelling, followed by nine digits: its row in the fit. Only a
# column follows a spot through subsets, renamings and merges.
spot_keys <- function(id, rows) id * 1e9 + replace(rows, is.na(rows), 0)

key_ids <- function(keys) floor(keys / 1e9)

key_rows <- function(keys) {
  rows <- as.integer(keys - spot_keys(key_ids(keys), 0))
  replace(rows, rows == 0L, NA)
}

read_record <- function(container) {
  record <- container_record(container)
  if (inherits(record, "cantons_record")) record else new_record()
}

new_record <- function() structure(list(entries = list()), class = "cantons_record")

# The results that an object still holds, oldest first.
result_names <- function(object) {
  columns <- as.character(names(container_columns(object)))
  labelled <- sub("_domain$", "", grep("._domain$", columns, value = TRUE))
  recorded <- names(read_record(object)$entries)
  union(
    labelled[paste0(labelled, "_confidence") %in% columns],
    intersect(recorded, c(labelled, container_reduction_names(object)))
  )
}

# With `labelled`, a later result that is only an embedding is passed over.
latest_result <- function(object, labelled = FALSE) {
  names <- result_names(object)
  if (length(names) == 0) {
    abort_cantons(
      c("{.arg x} holds no domains yet.", i = "Run {.code x <- find_domains(x)} first."),
      "no_fit"
    )
  }
  record <- read_record(object)
  names <- intersect(c(record$latest, rev(names(record$entries)), rev(names)), names)
  has_domains <- paste0(names, "_domain") %in% names(container_columns(object))
  c(if (labelled) names[has_domains], names)[[1]]
}

# The record's entry with the fit behind a result.
fit_entry <- function(object, name) {
  entries <- read_record(object)$entries
  entries[[entries[[name]]$from %||% name]]
}
