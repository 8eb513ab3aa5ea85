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

table_columns <- function(table) {
  columns <- if (!inherits(table, c("data.frame", "DataFrame"))) {
    values <- unname(as.matrix(table))
    lapply(seq_len(ncol(values)), \(j) values[, j])
  } else {
    as.list(table)
  }
  rlang::set_names(columns, colnames(table) %||% seq_along(columns))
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

explicit_row_names <- function(table) {
  if (!is.data.frame(table) || .row_names_info(table) > 0) rownames(table)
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

# The table's row for each of the `spots`, as list_spots() gives them. Only those that are
# `needed` must have one.
match_table_rows <- function(table, spots, needed) {
  keys <- table_keys(table)
  if (is.null(keys) || is.null(spots$names) || is_respelling(keys, spots$names)) {
    return(rows_in_order(table, spots$n))
  }
  rows <- match(spots$names, keys)
  missing <- spots$names[needed & is.na(rows)]
  if (length(missing) > 0) {
    # Filtering or sorting a data frame leaves its old row numbers behind as row names.
    if (is.null(table_key_column(table)) && is_row_numbering(keys, spots$names)) {
      return(rows_in_order(table, spots$n))
    }
    abort_unmatched("rows are missing", missing, keys)
  }
  repeated <- spots$names[duplicated(spots$names) | spots$names %in% keys[duplicated(keys)]]
  if (length(repeated) > 0) {
    abort_unmatched("their names repeat", repeated, keys)
  }
  rows
}

# Data frames make names unique or syntactic without being asked.
is_respelling <- function(keys, names) {
  length(keys) == length(names) && (
    identical(keys, names) || identical(keys, make.unique(names)) ||
      identical(make.names(keys, unique = TRUE), make.names(names, unique = TRUE))
  )
}

is_row_numbering <- function(keys, names) {
  all_digits <- function(text) all(grepl("^[0-9]+$", text))
  all_digits(keys) && (!all_digits(names) || identical(keys, as.character(seq_along(keys))))
}

rows_in_order <- function(table, n) {
  if (nrow(table) != n) {
    abort_cantons(
      c(
        "{.arg coords} must have a row for each of the {n} spot{?s}, not {nrow(table)} row{?s}.",
        i = "With spot names as its row names, it is matched by name and may have more."
      ),
      "coords"
    )
  }
  seq_len(n)
}

abort_unmatched <- function(reason, spots, keys) {
  abort_cantons(
    c(
      "Can't match {length(spots)} spot{?s} to {.arg coords}, because {reason}.",
      x = "See {.val {first_few(spots)}}.",
      i = "The rows of {.arg coords} have names like {.val {keys[[1]]}}. If they are in the order of
           the spots already, remove the names."
    ),
    "coords"
  )
}

first_few <- function(values, n = 5) utils::head(values, n)
