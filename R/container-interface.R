# What cantons needs from a container. The seurat-*, spe-* and matrices files implement it, and
# nothing else knows their classes. "Spots" are all of the container's, in its own order.

# list(n, names). Names may be NULL or repeat.
container_spots <- function(x) UseMethod("container_spots")

# A named list of modalities as stored_modality() makes them. `assay` and `layer` may be NULL.
container_modalities <- function(x, assay, layer) UseMethod("container_modalities")

# list(coords, sample, y_down, off_tissue). `coords` is a table, or NULL if there are no positions.
# `sample_hint` may name a column that looks as if it held sections that the container lacks.
container_positions <- function(x) UseMethod("container_positions")

# For each section with an image, what placed_image() makes.
container_images <- function(x) UseMethod("container_images")

# The metadata, as something with names() and `[[`.
container_columns <- function(x) UseMethod("container_columns")

container_reduction_names <- function(x) UseMethod("container_reduction_names")

# A spots x components matrix, NA for the spots that the reduction leaves out.
container_reduction <- function(x, name) UseMethod("container_reduction")

# Every name that a new reduction would clash with.
container_taken_names <- function(x) UseMethod("container_taken_names")

# Whatever is stored under "cantons" among the container's free-form entries.
container_record <- function(x) UseMethod("container_record")

# Stores the record and a named list of columns, in which NULL removes a column.
container_set_results <- function(x, record, columns) UseMethod("container_set_results")

container_set_reduction <- function(x, fit) UseMethod("container_set_reduction")

is_object <- function(x) {
  if (!isS4(x)) {
    return(FALSE)
  }
  # After readRDS() the class may be undefined still, and inherits() would attach its package.
  package <- setdiff(attr(class(x), "package"), ".GlobalEnv")
  rlang::check_installed(as.character(package), call = user_call())
  inherits(x, c("Seurat", "SingleCellExperiment"))
}

is_object_list <- function(x) {
  rlang::is_bare_list(x) && length(x) > 0 && all(vapply(x, is_object, logical(1)))
}

holds_objects <- function(x) is_object(x) || is_object_list(x)

# Any input as a list of containers, whose spots are laid end to end.
as_containers <- function(x) {
  if (is_object(x)) {
    list(x)
  } else if (is_object_list(x)) {
    x
  } else {
    list(new_matrices(x))
  }
}

# list(n, names, container): `container` is a factor that says where each spot is.
list_spots <- function(containers) {
  spots <- lapply(unname(containers), container_spots)
  sizes <- vapply(spots, `[[`, integer(1), "n")
  names <- unlist(lapply(spots, `[[`, "names"))
  list(
    n = sum(sizes),
    names = if (length(names) == sum(sizes)) names,
    container = new_factor(rep(seq_along(sizes), sizes), as.character(seq_along(sizes)))
  )
}

new_factor <- function(codes, levels) structure(codes, levels = levels, class = "factor")

# factor(), by way of the distinct values: making a million strings is the slow part.
as_factor <- function(values) {
  if (is.factor(values)) {
    return(new_factor(as.integer(values), levels(values)))
  }
  distinct <- unique(values)
  factor(unname(distinct))[match(values, distinct)]
}

drop_levels <- function(f) {
  used <- which(tabulate(f, nlevels(f)) > 0 & !is.na(levels(f)))
  new_factor(match(as.integer(f), used), levels(f)[used])
}

# match(), without hashing a million names in the usual case that they are in order already.
match_names <- function(names, table) {
  if (identical(names, table)) seq_along(names) else match(names, table)
}

# The rows of a matrix, uncopied if they are all wanted in order.
take_rows <- function(matrix, rows) {
  if (identical(rows, seq_len(nrow(matrix)))) matrix else matrix[rows, , drop = FALSE]
}

stack_rows <- function(matrices) {
  if (length(matrices) == 1) matrices[[1]] else do.call(rbind, unname(matrices))
}

# Joins vectors. Factors keep their levels unless they meet other types.
stack_values <- function(vectors) {
  if (length(vectors) == 1) {
    return(vectors[[1]])
  }
  if (!all(vapply(vectors, is.factor, logical(1)))) {
    vectors <- lapply(vectors, as.vector)
  }
  unlist(vectors, use.names = FALSE)
}

# An image with its extent in the units of the positions. `scale` is pixels per unit.
placed_image <- function(raster, scale) {
  list(
    raster = raster,
    xmin = 0, xmax = ncol(raster) / scale, ymin = 0, ymax = nrow(raster) / scale
  )
}
