# Where the spots of a map go: its panels, and the frame of each.

# list(spots, frames, tiles, y_down). `spots` has a row for each spot to draw: `spot` is its
# index in `positions`, and `sample` its panel, which is a section or a plane of one. `frames` and
# `tiles` have an entry for each panel.
#
# Facets with a fixed aspect ratio must share their axes, so each of several sections is moved to
# the middle of its panel and scaled. A single section keeps its own units.
tissue_layout <- function(positions, sections = NULL, zoom = NULL, same_scale = FALSE) {
  check_flag(same_scale)
  zoom <- read_zoom(zoom)
  spots <- placed_spots(positions, sections, zoom)
  by_section <- split(seq_len(nrow(spots)), spots$sample)
  frames <- section_frames(spots, by_section, zoom)
  panels <- plane_panels(spots, by_section, positions$coords)
  frames <- frames[panels$section, ]
  spacings <- lapply(panels$rows, \(rows) spot_spacing(spots$x[rows], spots$y[rows]))
  frames$spacing <- vapply(spacings, `[[`, numeric(1), "width")
  frames$unit <- pmax(frames$width, frames$height, stats::ave(frames$spacing, frames$section))
  frames$sample <- factor(levels(panels$panel), levels(panels$panel))
  if (length(by_section) == 1) {
    frames[c("centre_x", "centre_y", "unit")] <- list(0, 0, 1)
  } else if (same_scale) {
    frames$unit <- max(frames$unit)
  }

  spots$sample <- panels$panel
  if (length(by_section) > 1) {
    spots <- into_frames(spots, frames)
  }
  spots$diameter <- (frames$spacing / frames$unit)[spots$sample]
  list(
    spots = spots, frames = frames, y_down = isTRUE(positions$y_down),
    tiles = Map(\(spacing, unit) spacing$tile / unit, spacings, frames$unit)
  )
}

# Moves a table's `x` and `y` from the units of the positions into the panel that `sample` names.
into_frames <- function(points, frames) {
  panel <- as.integer(points$sample)
  points$x <- (points$x - frames$centre_x[panel]) / frames$unit[panel]
  points$y <- (points$y - frames$centre_y[panel]) / frames$unit[panel]
  points
}

# list(x, y), each with its least and greatest value.
read_zoom <- function(zoom) {
  if (is.null(zoom)) {
    return(NULL)
  }
  limits <- unlist(if (setequal(names(zoom), c("x", "y"))) zoom[c("x", "y")] else zoom)
  is_box <- is.numeric(limits) && length(limits) == 4 && all(is.finite(limits))
  if (!is_box || any(limits[c(1, 3)] == limits[c(2, 4)])) {
    abort_argument(zoom, "zoom", "the four numbers `c(xmin, xmax, ymin, ymax)`")
  }
  list(x = range(limits[1:2]), y = range(limits[3:4]))
}

placed_spots <- function(positions, sections, zoom) {
  sample <- positions$sample
  if (!is.null(sections)) {
    check_known(sections, levels(sample), "section")
    shown <- unique(as.character(sections))
    sample <- new_factor(match(levels(sample), shown)[sample], shown)
  }
  spots <- list2DF(list(
    spot = seq_along(sample), sample = as_factor(sample),
    x = as.double(positions$coords[, 1]), y = as.double(positions$coords[, 2])
  ))
  if (anyNA(sample) || !is.finite(sum(spots$x, spots$y))) {
    spots <- vctrs::vec_slice(spots, !is.na(sample) & is.finite(spots$x) & is.finite(spots$y))
  }
  if (nrow(spots) == 0) {
    abort_cantons("There are no spots with positions to draw.", "coords")
  }
  if (!is.null(zoom)) {
    spots <- vctrs::vec_slice(spots, within_zoom(spots$x, spots$y, zoom))
  }
  spots$sample <- drop_levels(spots$sample)
  spots
}

within_zoom <- function(x, y, zoom) {
  inside <- x >= zoom$x[[1]] & x <= zoom$x[[2]] & y >= zoom$y[[1]] & y <= zoom$y[[2]]
  if (!any(inside)) {
    abort_cantons(
      c(
        "No spot lies within {.arg zoom}.",
        i = "x runs from {format(min(x))} to {format(max(x))}, and y from {format(min(y))} to
             {format(max(y))}."
      ),
      "argument"
    )
  }
  inside
}

section_frames <- function(spots, by_section, zoom) {
  limits <- function(axis) {
    vapply(by_section, \(rows) zoom[[axis]] %||% range(spots[[axis]][rows]), numeric(2))
  }
  x <- unname(limits("x"))
  y <- unname(limits("y"))
  data.frame(
    section = names(by_section), centre_x = colMeans(x), centre_y = colMeans(y),
    left = x[1, ], width = x[2, ] - x[1, ], low = y[1, ], height = y[2, ] - y[1, ]
  )
}

# Each spot's `panel`, and each panel's `rows` and `section`.
plane_panels <- function(spots, by_section, coords) {
  if (ncol(coords) < 3) {
    return(list(panel = spots$sample, rows = by_section, section = seq_along(by_section)))
  }
  planes <- lapply(by_section, \(rows) split(rows, section_planes(coords[spots$spot[rows], ])))
  section <- rep(seq_along(planes), lengths(planes))
  titles <- unlist(lapply(planes, names), use.names = FALSE)
  if (length(planes) > 1) {
    titles <- paste0(names(planes)[section], ", ", titles)
  }
  titles <- ifelse(lengths(planes)[section] == 1, names(planes)[section], titles)
  rows <- unlist(unname(planes), recursive = FALSE)
  panel <- replace(integer(nrow(spots)), unlist(rows), rep(seq_along(rows), lengths(rows)))
  list(panel = new_factor(panel, make.unique(titles)), rows = rows, section = section)
}

# A stack has a panel for each of up to so many planes. Any other volume is cut into slabs.
max_plane_panels <- 36
max_slab_panels <- 9

# Each spot's plane. Cells whose heights differ within one slice of tissue share a plane.
section_planes <- function(coords) {
  coords <- matrix(coords, ncol = 3)
  z <- replace(coords[, 3], is.na(coords[, 3]), stats::median(coords[, 3], na.rm = TRUE))
  heights <- sort(unique(z))
  spacing <- sqrt(diff(range(coords[, 1])) * diff(range(coords[, 2])) / length(z))
  in_planes <- length(heights) <= min(max_plane_panels, length(z) / 10)
  overprinted <- in_planes && mean(duplicated(complex(0, coords[, 1], coords[, 2]))) > 0.3
  if (length(heights) < 2 || !(overprinted || diff(range(z)) > 3 * spacing)) {
    return(rep("all", length(z)))
  }
  if (in_planes) {
    titles <- paste("z =", format(heights, trim = TRUE, drop0trailing = TRUE))
    return(new_factor(match(z, heights), make.unique(titles)))
  }
  edges <- pretty(z, max_slab_panels - 2)
  titles <- paste("z =", edges[-length(edges)], "to", edges[-1])
  drop_levels(new_factor(findInterval(z, edges, all.inside = TRUE), titles))
}
