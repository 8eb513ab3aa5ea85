# Tables of positions, however they are typed, named and ordered, as a double matrix.

key_columns <- c("cell", "cells", "barcode", "barcodes", "cell_id", "spot", "spot_id")

# The names that vendors give their axes, the most trusted first, as plain_names() spells them.
axis_names <- list(
  list(axes = c("pxl_col_in_fullres", "pxl_row_in_fullres"), y_down = TRUE),
  list(axes = c("imagecol", "imagerow"), y_down = TRUE),
  list(axes = c("x", "y", "z"), y_down = FALSE),
  # Xenium, MERSCOPE, and the programs that segment protein images, count from an image's top.
  list(axes = c("x_centroid", "y_centroid", "z_centroid"), y_down = TRUE),
  list(axes = c("center_x", "center_y", "center_z"), y_down = TRUE),
  list(axes = c("centroid_x", "centroid_y", "centroid_z"), y_down = TRUE),
  list(axes = c("cell_x_position", "cell_y_position"), y_down = TRUE),
  list(axes = c("pos_x", "pos_y", "pos_z"), y_down = TRUE),
  # CosMx counts from the bottom of the slide.
  list(axes = c("centerx_global_px", "centery_global_px"), y_down = FALSE),
  list(axes = c("x_slide_mm", "y_slide_mm"), y_down = FALSE),
  list(axes = c("array_col", "array_row"), y_down = TRUE, indices = TRUE),
  list(axes = c("col", "row"), y_down = TRUE, indices = TRUE)
)

plain_names <- function(names) gsub("[. ]", "_", tolower(as_utf8(names)))

# list(coords, y_down, off_tissue, stray), with a row of `coords` for each row of the table. `stray`
# names a third column that was not taken for z. If the user has `chosen` the columns, all are axes.
table_positions <- function(table, chosen = FALSE) {
  columns <- table_columns(table)
  off_tissue <- is_off_tissue(columns, nrow(table))
  if (!chosen) {
    columns[index_column(columns)] <- NULL
  }
  columns <- columns[!plain_names(names(columns)) %in% c(key_columns, "in_tissue")]
  names <- plain_names(names(columns))
  known <- Find(\(naming) all(naming$axes[1:2] %in% names), axis_names)
  named <- stats::na.omit(match(known$axes, names))
  columns <- columns[if (length(columns) > 3) named else union(named, seq_along(columns))]
  check_axis_count(columns, table)
  stray <- if (length(columns) == 3 && !chosen) stray_column(columns, length(named))
  axes <- columns[setdiff(seq_along(columns), stray)]
  coords <- do.call(cbind, unname(Map(as_axis, axes, names(axes))))
  check_distinct_axes(coords, names(axes))
  colnames(coords) <- c("x", "y", "z")[seq_along(axes)]
  if (isTRUE(known$indices)) {
    coords <- undo_hexagonal_indices(coords)
  }
  list(
    coords = coords, y_down = isTRUE(known$y_down), off_tissue = off_tissue,
    stray = if (!is.null(stray)) names(columns)[stray]
  )
}

check_axis_count <- function(columns, table) {
  if (!length(columns) %in% 2:3) {
    abort_cantons(
      c(
        "{.arg coords} must have 2 or 3 columns of positions.",
        x = "It has {ncol(table)} column{?s}{if (!is.null(colnames(table))) ':' else ''}
             {.val {utils::head(colnames(table), 8)}}",
        i = "Pass only the x and y (and z) columns, with a row for each spot."
      ),
      "coords"
    )
  }
}

# The place of the column that a file's row names have become, if any. read.csv() calls it "X",
# readr "...1", data.table "V1" and pandas "Unnamed: 0".
index_column <- function(columns) {
  if (length(columns) < 3) {
    return(NULL)
  }
  names <- plain_names(names(columns))
  first <- columns[[1]]
  is_axis <- switch(names[[1]],
    x = "y" %in% names && !any(c("x", "x_1") %in% names[-1]),
    x_1 = "y_1" %in% names,
    v1 = "v2" %in% names,
    !is_spelled(names[[1]], whole_name("_+1", "unnamed.*0", "row_?names", "index", ""))
  )
  is_id <- !is.numeric(first) || isTRUE(all(first == round(first)))
  if (!is_axis && is_id && (!is.numeric(first) || !anyDuplicated(first))) 1L
}

# Which of three columns is no axis, or NULL. The first `n_named` are axes by their names.
stray_column <- function(columns, n_named) {
  if (n_named == 3 || is_spelled(names(columns)[[3]], "(^|[^a-z])z([^a-z]|$|coord|pos)")) {
    return(NULL)
  }
  if (n_named == 2) {
    return(3L)
  }
  by_name <- is_named_for(names(columns), c(section_words, group_words, "id", "cell"))
  stray <- which(if (any(by_name)) by_name else vapply(columns, is_numbering, NA))
  if (length(stray) == 1) unname(stray)
}

# Whether values go 1, 2, 3 and so on, over the rows or over large groups of them.
is_numbering <- function(values) {
  distinct <- if (is.numeric(values)) sort(unique(values))
  length(distinct) > 1 && all(diff(distinct) == 1) &&
    (length(distinct) <= length(values) / 10 || identical(distinct, values))
}

is_off_tissue <- function(columns, n) {
  flag <- columns[["in_tissue"]]
  if (is.null(flag)) {
    return(logical(n))
  }
  flag <- as_factor(as.vector(flag))
  (tolower(levels(flag)) %in% c("0", "false"))[flag] %in% TRUE
}

as_axis <- function(values, name) {
  if (is.numeric(values)) {
    return(as.double(values))
  }
  text <- as.character(values)
  numbers <- suppressWarnings(as.double(text))
  unreadable <- setdiff(text[is.na(numbers)], c(NA, "", "NA", "NaN"))
  if (length(unreadable) > 0) {
    abort_cantons(
      c(
        "Column {.val {name}} of {.arg coords} must hold numbers, not {.val {unreadable[[1]]}}.",
        i = "Spot names belong in the row names, or in a column {.val cell} or {.val barcode}."
      ),
      "coords"
    )
  }
  numbers
}

check_distinct_axes <- function(coords, names) {
  for (pair in utils::combn(ncol(coords), 2, simplify = FALSE)) {
    same <- \(rows) identical(coords[rows, pair[[1]]], coords[rows, pair[[2]]])
    if (same(nrow(coords)) && same(TRUE) && length(unique(coords[, pair[[1]]])) > 1) {
      abort_cantons(
        c(
          "{.arg coords} gives one column for two axes.",
          x = "Columns {.val {names[pair]}} are the same.",
          i = "Pass a different column for each axis."
        ),
        "coords"
      )
    }
  }
}

# Visium numbers its hexagonal lattice like the black squares of a chessboard. A step in the row
# index is then sqrt(3) times as long as one in the column index.
undo_hexagonal_indices <- function(coords) {
  colour <- unique(stats::na.omit((coords[, "x"] + coords[, "y"]) %% 2))
  if (length(colour) == 1) {
    coords[, "y"] <- coords[, "y"] * sqrt(3)
  }
  coords
}

table_key_column <- function(table) {
  column <- stats::na.omit(match(key_columns, plain_names(as.character(colnames(table)))))
  if (length(column) > 0) as_names(table_columns(table)[[column[[1]]]])
}

as_names <- function(ids) {
  if (is.double(ids)) format(ids, scientific = FALSE, trim = TRUE) else as.character(ids)
}

# A table's row names, wherever reading it from a file has put them.
table_row_names <- function(table) {
  columns <- if (is.data.frame(table)) table_columns(table)
  index <- index_column(columns)
  if (is.null(index) || identical(columns[[index]], seq_len(nrow(table)))) {
    explicit_row_names(table)
  } else {
    as_names(columns[[index]])
  }
}

table_keys <- function(table) table_key_column(table) %||% table_row_names(table)

table_spots <- function(table) {
  keys <- table_key_column(table)
  spot_set(keys %||% table_row_names(table), nrow(table), "`coords`", keys = !is.null(keys))
}
