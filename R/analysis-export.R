#' Write the domains for Xenium Explorer, Loupe or QuPath
#'
#' Writes a file that a viewer opens over the section's own images. A viewer shows one section, so
#' several get a file each, with the section's name added to `file`.
#'
#' | `format` | Holds | Import it into |
#' | --- | --- | --- |
#' | `"xenium"` | A CSV of `cell_id`, `group` and `color` | Xenium Explorer, as cell groups |
#' | `"loupe"` | A CSV of `Barcode` and one category | Loupe Browser, as custom groups |
#' | `"geojson"` | The outline of each patch, with its holes | QuPath, as annotations; geopandas |
#'
#' Spots without a domain are left out. Files are UTF-8, and are written whole or not at all.
#'
#' @section Ids:
#' The two CSV files have the instrument's own ids. What `merge()` or `RenameCells()` has put before
#' or after them is taken off again. If the spots have been renamed altogether, pass `ids`.
#'
#' A name that a spreadsheet would run as a formula, as it starts with `=`, `+`, `-` or `@`, gains a
#' leading apostrophe.
#'
#' @section Outlines:
#' QuPath measures in pixels of the full-resolution image, from its top left corner. Visium's
#' positions are in those already. Xenium's are in microns, and are divided by the 0.2125 microns of
#' a pixel in its morphology image. For any other image, give `pixel_size`. An image that was taken
#' apart from the run, such as a later H&E scan, must first be aligned. If a reader has flipped or
#' swapped the axes, as SpatialFeatureExperiment's do, pass the instrument's own as `coords`.
#'
#' Each patch of [domain_patches()] is an annotation, classified by its domain and in its colour.
#' QuPath allows no colon or line break in a class, so there these become spaces. The property
#' `domain` has the name as it is. The planes of a stack are numbered from 0, by rising z.
#'
#' @inheritParams plot_domains
#' @inheritParams domain_patches
#' @param file The path to write, or one for each section.
#' @param format `"xenium"`, `"loupe"` or `"geojson"`. The default goes by the extension of `file`
#'   and, for a CSV file, by the spots' ids.
#' @param sections The sections to write. The default is all.
#' @param ids The instrument's id of each spot, as a vector or the name of a metadata column.
#' @param pixel_size The width of the image's pixel, in the units of the positions. 1 keeps the
#'   outlines in those units.
#' @param overwrite Whether to replace files that exist.
#'
#' @returns The paths, named by section, invisibly.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' path <- export_domains(fit, tempfile(fileext = ".csv"), "xenium")
#' readLines(path, 3)
#' export_domains(fit, tempfile(fileext = ".geojson"))
export_domains <- function(x, file, format = NULL, name = NULL, group = NULL, sections = NULL,
                           colours = NULL, ids = NULL, pixel_size = NULL, min_spots = 5,
                           overwrite = FALSE, coords = NULL, sample = NULL) {
  if (!is.character(file) || length(file) == 0 || anyNA(file) || !all(nzchar(file))) {
    abort_argument(file, "file", "a path")
  }
  check_positive(pixel_size)
  check_count(min_spots)
  check_flag(overwrite)
  result <- read_domains(x, name, group)
  given_ids <- if (!is.null(ids)) as.character(read_labels(x, ids, input_spots(result)))
  platform <- spot_platform(given_ids %||% result$spot_names)
  format <- match_choice(format %||% guess_format(file, platform), export_formats, arg = "format")
  delayedAssign("positions", domain_positions(x, result, coords, sample))
  colours <- override_colours(result_colours(result, positions), colours)
  # A table needs sections, but no positions.
  needs_positions <- format == "geojson" || !is.null(coords)
  sample <- if (needs_positions) positions$sample else export_sections(x, result, sample)
  spots <- spots_by_section(result$domain, sample, sections)
  paths <- export_paths(file, names(spots))
  check_writable(paths, overwrite)

  texts <- if (format == "geojson") {
    positions$coords <- positions$coords / (pixel_size %||% platform_pixel(platform))
    lapply(spots, function(own) {
      geojson_text(section_patches(result$domain, positions, own, min_spots), colours)
    })
  } else {
    ids <- given_ids %||% instrument_ids(x, result, sample)
    category <- if (is_string(group)) group else if (is.null(group)) result$name else "group"
    lapply(spots, \(own) viewer_csv(ids[own], result$domain[own], format, colours, category))
  }
  write_whole(texts, paths)
  if (length(paths) > length(file)) {
    inform_cantons("Wrote a file for each section: {.path {paths}}.", "export")
  }
  invisible(paths)
}

export_formats <- c("xenium", "loupe", "geojson")

guess_format <- function(file, platform) {
  if (all(grepl("[.](geo)?json$", file, ignore.case = TRUE))) {
    return("geojson")
  }
  if (is.null(platform) || !all(grepl("[.]csv$", file, ignore.case = TRUE))) {
    abort_cantons("Say which {.arg format} to write: {.or {.val {export_formats}}}.", "argument")
  }
  if (platform == "xenium") "xenium" else "loupe"
}

export_sections <- function(x, result, sample) {
  if (is.null(sample)) domain_sections(x, result) else read_labels(x, sample, input_spots(result))
}

# The labelled spots of each of the `sections` that has any.
spots_by_section <- function(domain, sample, sections) {
  check_known(sections, levels(sample), "section")
  spots <- labelled_spots(list(domain = domain, sample = sample))
  spots <- split(spots, sample[spots], drop = is.null(sections))
  spots <- spots[match(unique(sections %||% names(spots)), names(spots))]
  empty <- names(spots)[lengths(spots) == 0]
  if (length(empty) > 0 || length(spots) == 0) {
    abort_cantons("{.arg sections} must have spots with domains.", "no_domains")
  }
  spots
}

export_paths <- function(file, sections) {
  if (length(file) == 1 && length(sections) > 1) {
    file <- part_paths(file, sections)
  } else if (length(file) != length(sections) || anyDuplicated(file) > 0) {
    abort_cantons(
      "{.arg file} must be one path, or another for each of the sections {.val {sections}}.",
      "argument"
    )
  } else if (setequal(names(file), sections)) {
    file <- file[match(sections, names(file))]
  }
  stats::setNames(path.expand(file), sections)
}

viewer_csv <- function(ids, domain, format, colours, category) {
  if (anyNA(ids) || anyDuplicated(ids) > 0) {
    abort_cantons(
      c(
        "Each spot of a section needs an id of its own.",
        x = "{.val {first_few(unique(ids[is.na(ids) | duplicated(ids)]))}} won't do.",
        i = "Tell the sections apart with {.arg sample}, or give the {.arg ids}."
      ),
      "ids"
    )
  }
  rest <- csv_fields(levels(domain))
  header <- paste0("Barcode,", csv_fields(category))
  if (format == "xenium") {
    rest <- paste0(rest, ",", grDevices::rgb(t(grDevices::col2rgb(colours)), maxColorValue = 255))
    header <- "cell_id,group,color"
  }
  c(header, paste(csv_fields(ids), rest[domain], sep = ","))
}
