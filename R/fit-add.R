#' Write a fit into an object
#'
#' Stores a fit that was made elsewhere, from a [cohort()] or from matrices, as if the object itself
#' had been fitted. Spots are matched by name. The object may hold only some of the fit's spots, or
#' more, which get `NA`. Another slide with the same barcodes is told by its counts, and refused:
#' [predict.cantons_fit()] labels that.
#'
#' @param x A Seurat or SpatialExperiment object, or a list of them.
#' @param fit A `cantons_fit`.
#' @param section The name or number of the fit's section that `x` is; one for each object in a
#'   list. Needed only where spot names and positions fit more than one section.
#' @param name Where the result goes. By default, the fit's own name.
#'
#' @return `x` with the columns `<name>_domain` and `<name>_confidence`, the reduction `<name>`, and
#'   its own spots' part of the fit.
#' @export
#' @examplesIf rlang::is_installed("SpatialExperiment")
#' tissue <- simulate_tissue(n_spots = 300)
#' fit <- run_graphpca(tissue$counts, n_domains = 4, coords = tissue$coords)
#'
#' object <- add_domains(simulate_tissue(n_spots = 300, as = "SpatialExperiment"), fit)
#' table(object$graphpca_domain, object$domain)
add_domains <- function(x, fit, section = NULL, name = NULL) {
  if (!holds_objects(x)) {
    abort_argument(x, "x", "a Seurat or SpatialExperiment object, or a list of them")
  }
  fit <- keep_colours(open_fit(fit))
  check_string(name, null = TRUE)
  fit$params$name <- name %||% fit$params$name
  objects <- as_containers(x)
  sections <- fit_sections(fit)
  if (is.null(section) && !is.null(names(objects)) && all(names(objects) %in% names(sections))) {
    section <- names(objects)
  }
  section <- section_names(section, names(sections), length(objects))
  written <- Map(add_section, objects, section, MoreArgs = list(fit = fit, sections = sections))
  if (is_object(x)) written[[1]] else written
}

# The fit's rows in each element of its cohort, or else in each of its sections.
fit_sections <- function(fit) {
  sizes <- fit$params$sections
  section <- fit$sample
  if (!is.null(sizes)) {
    section <- new_factor(rep(seq_along(sizes), sizes), names(sizes))
  }
  split(seq_along(section), section)
}

section_names <- function(section, known, n_objects) {
  if (is.null(section)) {
    return(list(NULL))
  }
  if (length(section) != n_objects) {
    abort_argument(section, "section", "one name or number for each object in `x`")
  }
  if (is.numeric(section)) {
    lapply(section, check_count, max = length(known), arg = "section")
    return(known[section])
  }
  check_known(section, known, "section")
  as.character(section)
}

add_section <- function(object, section, fit, sections) {
  is_cohort <- !is.null(fit$params$sections)
  spots <- list_spots(list(object))
  whole <- if (is.null(section) && !is_cohort) match_fit_rows(seq_along(fit$sample), fit, spots)
  rows <- whole %||% find_section_rows(object, fit, sections, section)
  check_same_spots(fit, object, rows, "x")
  part <- slice_fit(fit, rows)
  rownames(part$embedding) <- spots$names
  own <- own_positions(list(object), part)
  # A cohort renames its sections, but never regroups their spots.
  own[["sample"]] <- own[["sample"]] || is_cohort
  write_fit(object, part, own)
}

# Each spot's row among those `rows` of the fit, or NULL unless one set of spots contains the other.
match_fit_rows <- function(rows, fit, spots) {
  fitted <- spot_set(rownames(fit$embedding)[rows], length(rows), keys = TRUE)
  places <- tryCatch(
    match_spots(spots, fitted, needed = FALSE), cantons_error_mismatch = \(error) NA
  )
  if (sum(!is.na(places)) == min(spots$n, length(rows))) rows[places]
}

find_section_rows <- function(object, fit, sections, section) {
  candidates <- lapply(sections[section %||% TRUE], match_fit_rows, fit, list_spots(list(object)))
  candidates <- Filter(Negate(is.null), candidates)
  # Every Visium slide has the same barcodes, so names alone do not tell which section this is.
  coords <- if (is.null(section)) fit_positions(list(object), fit)$coords
  if (!is.null(coords)) {
    in_place <- function(rows) {
      fitted <- which(!is.na(fit$sample[rows]))
      same_coords(coords[, 1:2, drop = FALSE], fit$coords[rows, 1:2, drop = FALSE], fitted)
    }
    candidates <- Filter(in_place, candidates)
  }
  if (length(candidates) > 1) {
    could_be <- \(rows) !isFALSE(has_same_depths(object, fit_witness(fit, rows)))
    candidates <- Filter(could_be, candidates)
  }
  if (length(candidates) == 1) {
    return(candidates[[1]])
  }
  problem <- if (length(candidates) > 1) {
    "The spots of {.arg x} match several sections of {.arg fit}: {.val {names(candidates)}}."
  } else if (is.null(section)) {
    "The names and positions of the spots in {.arg x} match no section of {.arg fit}."
  } else {
    "The spots of {.arg x} are not those of section {.val {section}}."
  }
  hint <- "Say which it is with {.arg section}: {.or {.val {names(sections)}}}."
  abort_cantons(c(problem, i = hint), "section")
}
