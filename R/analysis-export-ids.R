# The ids that an instrument gave the spots, from the names that they have now.

# What comes before the dash in the ids of Xenium's cells, and of Visium's spots, bins and cells.
id_patterns <- c(
  xenium = "[a-p]{8}", visium = "[ACGT]{14,}|s_[0-9]{3}um_[0-9]{5}_[0-9]{5}|cellid_[0-9]{9}"
)

# Matches a name that holds such an id. A data frame may have made its dash a dot.
id_regex <- function(platform) {
  paste0("^.*(?<![[:alnum:]])(", id_patterns[[platform]], ")[-.]([0-9]+).*$")
}

# The platform whose ids are in the `names`, or NULL.
spot_platform <- function(names) {
  names <- even_sample(names, 200)
  holds_ids <- \(platform) length(names) > 0 && all(grepl(id_regex(platform), names, perl = TRUE))
  Find(holds_ids, names(id_patterns))
}

instrument_ids <- function(x, result, sample) {
  names <- result$spot_names
  if (is.null(spot_platform(names))) {
    names <- id_column(x) %||% names
  }
  if (is.null(names)) {
    abort_cantons("The spots of {.arg x} have no names. Give their {.arg ids}.", "ids")
  }
  platform <- spot_platform(names)
  if (is.null(platform)) {
    return(without_merge_marks(names, sample))
  }
  sub(id_regex(platform), "\\1-\\2", names, perl = TRUE)
}

# Readers of Bioconductor keep the ids in a column, where they outlive a change of names.
id_column <- function(x) {
  columns <- if (holds_objects(x)) lapply(as_containers(x), \(one) names(container_columns(one)))
  columns <- grep("^(cell_id|barcodes?)$", Reduce(intersect, columns), TRUE, value = TRUE)
  ids <- lapply(columns, \(column) as.character(read_column(x, column)))
  Find(\(values) !is.null(spot_platform(values)), ids)
}

# Names of any other form. merge() adds "_1" to all names of a section, or a prefix of its own.
without_merge_marks <- function(names, sample) {
  sections <- Filter(\(spots) length(spots) > 1, split(seq_along(names), sample))
  is_shared <- \(parts) all(parts == parts[[1]])
  for (spots in sections) {
    while (all(grepl("._[0-9]+$", names[spots])) && is_shared(sub(".*_", "", names[spots]))) {
      names[spots] <- sub("_[0-9]+$", "", names[spots])
    }
  }
  prefixes <- lapply(sections, \(spots) shared_words(names[spots]))
  # Words that end every section's prefix, as "cell" does in "A_cell_1", are part of the ids.
  n_kept <- length(shared_start(lapply(prefixes, rev)))
  for (i in seq_along(sections)) {
    marks <- utils::head(prefixes[[i]], length(prefixes[[i]]) - n_kept)
    names[sections[[i]]] <- substring(names[sections[[i]]], sum(nchar(marks) + 1) + 1)
  }
  names
}

# The words, each followed by an underscore, that all the `names` start with.
shared_words <- function(names) {
  words <- utils::head(strsplit(names[[1]], "_", fixed = TRUE)[[1]], -1)
  starts <- Reduce(paste0, paste0(words, "_", recycle0 = TRUE), accumulate = TRUE)
  words[vapply(starts, \(start) all(startsWith(names, start)), NA)]
}

shared_start <- function(vectors) {
  shared <- function(a, b) {
    places <- seq_len(min(length(a), length(b)))
    a[places][cumsum(a[places] != b[places]) == 0]
  }
  Reduce(shared, vectors)
}
