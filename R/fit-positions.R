# Where the spots of a result lie.

# list(coords, sample, y_down) for the spots of a result, NA where they have none. The object is
# followed where it can be. What the user passed to the fit as values comes from the fit.
result_positions <- function(x, result) {
  fit <- result$fit
  if (inherits(x, "cantons_fit")) {
    return(list(coords = fit$coords, sample = fit$sample, y_down = isTRUE(fit$params$y_down)))
  }
  containers <- as_containers(x)
  positions <- if (is.null(fit)) {
    locate_spots(containers, sample = kept_sections(containers, result))
  } else {
    recall_positions(containers, result)
  }
  # A section with no result, such as Visium HD's other bin size, is not part of the picture.
  has_result <- !is.na(result$domain %||% result$embedding[, 1])
  shown <- (tabulate(positions$sample[has_result], nlevels(positions$sample)) > 0)[positions$sample]
  hidden <- which(!shown %in% TRUE)
  positions$coords[hidden, ] <- NA
  positions$sample[hidden] <- NA
  list(coords = positions$coords, sample = drop_levels(positions$sample), y_down = positions$y_down)
}

# The sections in a result's own column, which outlives its fit, or NULL if there is none. Spots
# that were merged in without one keep their object's.
kept_sections <- function(containers, result) {
  column <- result_columns(result$name)[["sample"]]
  kept <- lapply(containers, \(container) container_columns(container)[[column]])
  if (is.null(result$name) || any(vapply(kept, is.null, NA))) {
    return(NULL)
  }
  kept <- as_domains(as_utf8(stack_values(unname(kept))))
  if (anyNA(kept)) {
    kept <- as_domains(ifelse(is.na(kept), as.character(own_sections(containers)), paste(kept)))
  }
  kept
}

own_sections <- function(containers) {
  sections <- lapply(containers, \(one) place_imageless(container_positions(one)$sample))
  join_sections(sections, names(containers), rename = TRUE)
}

# Whether the fit's sections would be found without `sample`, with the positions or without them.
has_own_sections <- function(containers, fit) {
  settled <- tryCatch(locate_spots(containers, fit$reading$coords), cantons_error = \(error) NULL)
  same_sections(own_sections(containers), fit) &&
    (is.null(settled) || same_sections(settled$sample, fit))
}

same_sections <- function(sample, fit) {
  fitted <- which(!is.na(fit$sample))
  sections <- match(levels(sample), levels(fit$sample))[sample[fitted]]
  identical(sections, as.integer(fit$sample)[fitted])
}

recall_positions <- function(containers, result) {
  fit <- result$fit
  positions <- fit_positions(containers, fit)
  found <- c(coords = !is.null(positions$coords), sample = !is.null(positions$sample))
  own <- fit_entry(containers[[1]], result$name)$own[names(found)] & found
  if (all(own)) {
    return(positions)
  }
  list(
    coords = if (own[["coords"]]) positions$coords else take_rows(fit$coords, result$rows),
    sample = if (own[["sample"]]) positions$sample else fit$sample[result$rows],
    y_down = if (own[["coords"]]) positions$y_down else isTRUE(fit$params$y_down)
  )
}

# The positions that the names in a fit's reading lead to, or NULL if they lead nowhere.
fit_positions <- function(containers, fit) {
  locate <- function(sample) {
    tryCatch(locate_spots(containers, fit$reading$coords, sample), cantons_error = \(error) NULL)
  }
  # Where the sections can't be read, the positions may still be.
  locate(fit$reading[["sample"]]) %||% replace(locate(FALSE), "sample", NULL)
}

# Whether the containers hold the fit's `coords`, and its `sample`. The `study` that it was just
# made from may know.
own_positions <- function(containers, fit, study = NULL) {
  if (isTRUE(study$self_placed)) {
    return(c(coords = TRUE, sample = TRUE))
  }
  positions <- fit_positions(containers, fit)
  c(
    coords = same_coords(positions$coords, fit$coords, which(!is.na(fit$sample))),
    # Sections that were worked out from the positions could come out otherwise for a subset.
    sample = is.null(positions$notes) && same_sections(positions$sample, fit)
  )
}

same_coords <- function(a, b, rows) {
  identical(dim(a), dim(b)) && isTRUE(all(take_rows(a, rows) == take_rows(b, rows)))
}

# list(coords, sample, y_down) over all spots: the user's, the result's, or the object's own.
domain_positions <- function(x, result, coords = NULL, sample = NULL) {
  if (!is.null(result$name) && is.null(coords) && is.null(sample)) {
    return(result_positions(x, result))
  }
  if (inherits(x, "cantons_fit")) {
    abort_cantons("A fit has its own positions. Drop {.arg coords} and {.arg sample}.", "coords")
  }
  containers <- as_containers(x)
  reading <- recall_names(new_reading(coords, sample, saved = result$fit$reading), containers)
  locate_spots(containers, reading$coords, reading$sample %||% kept_sections(containers, result))
}

# The sections to compare and to count by, for an input that need not have positions. Those of a
# stack are its planes.
domain_sections <- function(x, result) {
  if (isTRUE(result$fit$reading$stacked)) {
    return(result$fit$batch[result$rows])
  }
  if (!is.null(result$fit)) {
    return(name_blank_level(result_positions(x, result)$sample))
  }
  containers <- as_containers(x)
  kept <- kept_sections(containers, result)
  if (!is.null(kept)) {
    return(given_sections(containers, kept, list_spots(containers)))
  }
  join_sections(lapply(containers, unfitted_sections), names(containers), rename = TRUE)
}

unfitted_sections <- function(container) {
  positions <- tryCatch(locate_spots(list(container)), cantons_error = \(error) NULL)
  if (is.null(positions)) {
    own <- place_imageless(container_positions(container)$sample)
    return(unplaced_sections(own, container_columns(container)))
  }
  place_imageless(positions$planes %||% positions$sample)
}
