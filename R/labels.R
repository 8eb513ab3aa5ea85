# Labels that the user brings (`truth`, `group`, `by`), as a factor over the spots of `x`.
# `labels` is a metadata column's name or a vector. A blank label counts as NA.
read_labels <- function(x, labels, n_spots, spot_names, arg = rlang::caller_arg(labels)) {
  force(arg)
  if (is_string(labels) && !is_label_vector(x)) {
    return(as_labels(read_column(x, labels)))
  }
  if (!is_label_vector(labels)) {
    abort_argument(labels, arg, "a vector of labels or the name of a metadata column")
  }
  as_labels(labels)[match_spots(spot_names, n_spots, names(labels), length(labels), arg)]
}

is_label_vector <- function(value) is.atomic(value) && !is.null(value) && is.null(dim(value))

as_labels <- function(values) {
  labels <- as.factor(unname(values))
  levels(labels)[levels(labels) %in% c("", "NaN")] <- NA
  labels
}

# Where each wanted spot is among those that `arg` gives: by name where both sides have the same
# kind of unique names, otherwise by position.
match_spots <- function(wanted, n_wanted, given, n_given, arg) {
  by_name <- !identical(wanted, given) && any(wanted %in% given) &&
    !anyDuplicated(wanted) && !anyDuplicated(given)
  if (by_name) {
    absent <- setdiff(wanted, given)
    if (length(absent) > 0) {
      abort_cantons(
        c("{.arg {arg}} must cover every spot of {.arg x}.", x = "It lacks {.val {absent}}."),
        "mismatch"
      )
    }
    return(match(wanted, given))
  }
  if (n_given != n_wanted) {
    abort_cantons(
      "{.arg {arg}} must cover the {n_wanted} spot{?s} of {.arg x}, but it has {n_given}.",
      "mismatch"
    )
  }
  seq_len(n_wanted)
}

# A result whose `domain` is the user's `group` where one is given, and is never NULL.
read_domains <- function(x, name, group = NULL) {
  check_string(name, null = TRUE)
  result <- read_result(x, name)
  if (!is.null(group)) {
    result$domain <- read_labels(x, group, NROW(result$embedding), result$spot_names)
  }
  if (is.null(result$domain)) {
    abort_cantons(
      c(
        "The fit {.val {result$name}} has an embedding but no domains.",
        i = "Call {.fn cluster_domains} on it first."
      ),
      "no_domains"
    )
  }
  result
}

# At most `size` of `items`, evenly spaced: a sample that needs no random numbers.
even_sample <- function(items, size) {
  items[round(seq(1, length(items), length.out = min(size, length(items))))]
}
