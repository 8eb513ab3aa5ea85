# The one way in which two things that have a value for each spot are joined.

# `label` is what messages call their owner. Names may be NULL, or repeat. They are `keys` if they
# were given as such, and can't be the row numbers that sorting a data frame leaves behind.
spot_set <- function(names, n = length(names), label = "`x`", keys = FALSE) {
  list(n = n, names = names, label = label, keys = keys)
}

# The spots of a vector that the user passed as `arg`.
vector_spots <- function(values, arg) spot_set(names(values), length(values), arg_label(arg))

arg_label <- function(arg) paste0("`", arg, "`")

# The place of each of `spots` in `among`: by name, or by position where there are no names to go
# by. Only the `needed` must have one. Errors are of the given `kind`.
match_spots <- function(spots, among, needed = TRUE, kind = "mismatch") {
  if (is.null(spots$names) || is.null(among$names) || is_respelling(among$names, spots$names)) {
    return(match_in_order(spots, among, kind))
  }
  places <- match(spots$names, among$names)
  absent <- is.na(places) & (needed | all(is.na(places)))
  if (any(absent) && !among$keys && names_no_spots(among$names, spots$names)) {
    return(match_in_order(spots, among, kind))
  }
  if (any(absent)) {
    abort_unmatched(spots, among, absent, "It lacks", kind)
  }
  repeated <- duplicated(spots$names) | spots$names %in% among$names[duplicated(among$names)]
  if (any(repeated)) {
    abort_unmatched(spots, among, repeated, "These names repeat:", kind)
  }
  places
}

# Data frames make names unique or syntactic without being asked.
is_respelling <- function(given, names) {
  if (length(given) != length(names)) {
    return(FALSE)
  }
  identical(given, names) || (
    make.names(given[[1]]) == make.names(names[[1]]) &&
      identical(make.names(given, unique = TRUE), make.names(names, unique = TRUE))
  ) || (anyDuplicated(names) > 0 && identical(given, make.unique(names)))
}

# Whether names are row numbers, or the labels that `new_labels[labels]` leaves behind.
names_no_spots <- function(given, names) {
  all_digits <- \(text) all(grepl("^[0-9]+$", text))
  numbered <- all_digits(given) &&
    (!all_digits(names) || identical(given, as.character(seq_along(given))))
  numbered || (length(unique(given)) <= length(given) / 2 && !any(given %in% names))
}

match_in_order <- function(spots, among, kind) {
  if (among$n != spots$n) {
    abort_cantons(
      c(
        "{among$label} must cover the {spots$n} spot{?s} of {spots$label}, but has {among$n}.",
        i = "Only names on both sides can match spots that differ in number."
      ),
      c(kind, "mismatch")
    )
  }
  seq_len(spots$n)
}

abort_unmatched <- function(spots, among, flagged, reason, kind) {
  abort_cantons(
    c(
      "Can't match {sum(flagged)} spot{?s} of {spots$label} to {among$label} by name.",
      x = "{reason} {.val {first_few(spots$names[flagged])}}.",
      i = "It has names like {.val {among$names[[1]]}}. If it is in the order of the spots already,
           remove the names."
    ),
    c(kind, "mismatch")
  )
}
