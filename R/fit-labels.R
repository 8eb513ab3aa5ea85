# Domains and other labels, as the analyses and figures read them.

# The fewest spots that a domain needs for a test or a trajectory.
min_domain_size <- 3

inform_too_small <- function(domains) {
  if (length(domains) > 0) {
    inform_cantons("Skipping domain{?s} {.val {domains}}: too few spots to compare.", "skipped")
  }
}

# read_result(), with `n_spots`. Unless a result is `required` or named, an input that has none
# gives only its spots.
find_result <- function(x, name, required = TRUE) {
  if (inherits(x, "cantons_fit")) {
    return(c(read_result(x, name), n_spots = length(x$sample)))
  }
  containers <- as_containers(x)
  spots <- list_spots(containers)
  if (required && !holds_objects(x)) {
    abort_cantons(
      c(
        "{.arg x} is a matrix, which holds no domains.",
        i = "Pass its fit as {.arg x}, with the matrix as {.arg data} where counts are needed."
      ),
      "no_fit"
    )
  }
  has_result <- holds_objects(x) && all(lengths(lapply(containers, result_names)) > 0)
  result <- if (required || has_result || !is.null(name)) read_result(x, name)
  c(result %||% list(spot_names = spots$names), n_spots = spots$n)
}

# A result whose `domain` is the user's `group` where one is given, and is never NULL.
read_domains <- function(x, name, group = NULL, need_embedding = FALSE) {
  result <- find_result(x, name, required = is.null(group) || need_embedding)
  if (need_embedding) {
    check_embedded(result)
  }
  if (is.null(group)) {
    check_clustered(result)
  } else {
    result$domain <- read_labels(x, group, result$n_spots, result$spot_names)
    result$confidence <- NULL
  }
  result
}

check_clustered <- function(result) {
  if (is.null(result$domain)) {
    abort_cantons(
      c(
        "The result {.val {result$name}} has an embedding but no domains.",
        i = "Call {.fn cluster_domains} on it first."
      ),
      "no_domains"
    )
  }
}

check_embedded <- function(result) {
  if (is.null(result$embedding)) {
    abort_cantons(
      c("{.arg x} has lost the reduction of {.val {result$name}}.", i = "Fit it again."),
      "no_fit"
    )
  }
}

# list(coords, sample, y_down) over all spots: the user's, the result's, or the object's own.
domain_positions <- function(x, result, coords = NULL, sample = NULL) {
  if (!is.null(result$name) && is.null(coords) && is.null(sample)) {
    return(result_positions(x, result))
  }
  if (inherits(x, "cantons_fit")) {
    abort_cantons("A fit has its own positions. Drop {.arg coords} and {.arg sample}.", "coords")
  }
  params <- result$fit$params
  locate_spots(as_containers(x), coords %||% params[["coords"]], sample %||% params[["sample"]])
}

# The same sections, for an input that need not have positions.
domain_sections <- function(x, result) {
  if (!is.null(result$fit)) {
    return(result_positions(x, result)$sample)
  }
  containers <- as_containers(x)
  sections <- lapply(containers, \(one) place_imageless(container_positions(one)$sample))
  join_sections(sections, names(containers), rename = TRUE)
}

# Labels that the user brings (`truth`, `group`, `by`), as a factor over the spots of `x`.
# `labels` is a metadata column's name or a vector.
read_labels <- function(x, labels, n_spots, spot_names, arg = rlang::caller_arg(labels)) {
  if (is_string(labels) && !is_label_vector(x)) {
    return(as_labels(read_column(x, labels)))
  }
  if (!is_label_vector(labels)) {
    abort_argument(labels, arg, "a vector of labels or the name of a metadata column")
  }
  as_labels(labels)[match_spots(spot_names, n_spots, labels, "x", arg)]
}

is_label_vector <- function(value) is.atomic(value) && !is.null(value) && is.null(dim(value))

# A blank label, which is how a table leaves a spot unlabelled, counts as NA.
as_labels <- function(values) {
  labels <- as_domains(values)
  levels(labels)[levels(labels) %in% c("", "NaN")] <- NA
  labels
}

# The place of each spot of `spots_arg` in `given`, a vector over spots. They are matched by name
# where both sides have unique names and share some, and otherwise by position.
match_spots <- function(spot_names, n_spots, given, spots_arg, given_arg) {
  by_name <- !identical(spot_names, names(given)) && any(spot_names %in% names(given)) &&
    !anyDuplicated(spot_names) && !anyDuplicated(names(given))
  problem <- "{.arg {given_arg}} must cover the {n_spots} spot{?s} of {.arg {spots_arg}}."
  if (!by_name) {
    if (length(given) != n_spots) {
      abort_cantons(c(problem, x = "It has {length(given)}."), "mismatch")
    }
    return(seq_len(n_spots))
  }
  places <- match(spot_names, names(given))
  absent <- spot_names[is.na(places)]
  if (length(absent) > 0) {
    abort_cantons(c(problem, x = "It lacks {.val {first_few(absent)}}."), "mismatch")
  }
  places
}
