# Where the spots of a result lie.

# list(coords, sample, y_down) for the spots of a result, NA where they have none. The object is
# followed where it can be. What the user passed to the fit as values comes from the fit.
result_positions <- function(x, result) {
  fit <- result$fit
  if (inherits(x, "cantons_fit")) {
    return(list(coords = fit$coords, sample = fit$sample, y_down = isTRUE(fit$params$y_down)))
  }
  containers <- as_containers(x)
  positions <- if (is.null(fit)) locate_spots(containers) else recall_positions(containers, result)
  # A section with no result, such as Visium HD's other bin size, is not part of the picture.
  has_result <- !is.na(result$domain %||% result$embedding[, 1])
  shown <- (tabulate(positions$sample[has_result], nlevels(positions$sample)) > 0)[positions$sample]
  hidden <- which(!shown %in% TRUE)
  positions$coords[hidden, ] <- NA
  positions$sample[hidden] <- NA
  list(coords = positions$coords, sample = drop_levels(positions$sample), y_down = positions$y_down)
}

recall_positions <- function(containers, result) {
  fit <- result$fit
  positions <- fit_positions(containers, fit)
  own <- fit_entry(containers[[1]], result$name)$own & !is.null(positions)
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
  tryCatch(
    locate_spots(containers, fit$reading$coords, fit$reading$sample),
    cantons_error = function(error) NULL
  )
}

own_positions <- function(containers, fit) {
  positions <- fit_positions(containers, fit)
  fitted <- which(!is.na(fit$sample))
  sections <- match(levels(positions$sample), levels(fit$sample))[positions$sample[fitted]]
  c(
    coords = same_coords(positions$coords, fit$coords, fitted),
    sample = identical(sections, as.integer(fit$sample)[fitted])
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
  locate_spots(containers, reading$coords, reading$sample)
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
