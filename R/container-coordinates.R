# Tables of positions, however they are typed, named and ordered, as a double matrix.

key_columns <- c("cell", "cells", "barcode", "barcodes", "cell_id", "spot", "spot_id")

# The names that vendors give their axes, the most trusted first.
axis_names <- list(
  list(axes = c("pxl_col_in_fullres", "pxl_row_in_fullres"), y_down = TRUE),
  list(axes = c("imagecol", "imagerow"), y_down = TRUE),
  list(axes = c("x", "y", "z"), y_down = FALSE),
  list(axes = c("x_centroid", "y_centroid", "z_centroid"), y_down = FALSE),
  list(axes = c("center_x", "center_y", "center_z"), y_down = FALSE),
  list(axes = c("array_col", "array_row"), y_down = TRUE, indices = TRUE),
  list(axes = c("col", "row"), y_down = TRUE, indices = TRUE)
)

# list(coords, y_down, off_tissue), with a row of `coords` for each row of the table.
table_positions <- function(table) {
  columns <- table_columns(table)
  off_tissue <- is_off_tissue(columns, nrow(table))
  columns <- columns[!tolower(names(columns)) %in% c(key_columns, "in_tissue")]
  known <- Find(\(naming) all(naming$axes[1:2] %in% tolower(names(columns))), axis_names)
  named <- stats::na.omit(match(known$axes, tolower(names(columns))))
  columns <- columns[if (length(columns) > 3) named else union(named, seq_along(columns))]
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
  coords <- do.call(cbind, unname(Map(as_axis, columns, names(columns))))
  check_distinct_axes(coords, names(columns))
  colnames(coords) <- c("x", "y", "z")[seq_along(columns)]
  if (isTRUE(known$indices)) {
    coords <- undo_hexagonal_indices(coords)
  }
  list(coords = coords, y_down = isTRUE(known$y_down), off_tissue = off_tissue)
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
    axis <- coords[, pair[[1]]]
    if (identical(axis, coords[, pair[[2]]]) && length(unique(axis)) > 1) {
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
  column <- stats::na.omit(match(key_columns, tolower(colnames(table))))
  if (length(column) == 0) {
    return(NULL)
  }
  key <- table_columns(table)[[column[[1]]]]
  if (is.double(key)) format(key, scientific = FALSE, trim = TRUE) else as.character(key)
}

table_keys <- function(table) table_key_column(table) %||% explicit_row_names(table)

table_spots <- function(table) {
  keys <- table_key_column(table)
  spot_set(keys %||% explicit_row_names(table), nrow(table), "`coords`", keys = !is.null(keys))
}
