# What cantons needs from a container. The files container-seurat-*, container-spe-* and
# container-matrices implement it, and nothing else knows their classes. "Spots" are all of the
# container's, in its own order.

# list(n, names). Names may be NULL or repeat.
container_spots <- function(x) UseMethod("container_spots")

# The names that `assay` may take.
container_assay_names <- function(x) UseMethod("container_assay_names")

# A named list of modalities as stored_modality() makes them. `assay` and `layer` may be NULL.
container_modalities <- function(x, assay, layer) UseMethod("container_modalities")

# list(coords, sample, y_down, off_tissue). `coords` is a table, or NULL if there are no positions.
# `y_down` says that y grows downwards in the platform's own view. It may add `nameless`, the images
# that name none of the spots, and `cartesian`, that y grows upwards whatever its name.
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

# The nearest to `name` that a reduction can be called.
container_valid_name <- function(x, name) UseMethod("container_valid_name")

# Whatever is stored under "cantons" among the container's free-form entries.
container_record <- function(x) UseMethod("container_record")

# Stores the record and a named list of columns, in which NULL removes a column.
container_set_results <- function(x, record, columns) UseMethod("container_set_results")

# `reduction` is list(name, embedding, loadings, assay), with NA for spots that were not fitted.
# Without an embedding, the reduction of that name is removed.
container_set_reduction <- function(x, reduction) UseMethod("container_set_reduction")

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

# An image with its extent in the units of the positions. `scale` is pixels per unit. The raster's
# first row lies at `ymin`.
placed_image <- function(raster, scale) {
  list(
    raster = raster,
    xmin = 0, xmax = ncol(raster) / scale, ymin = 0, ymax = nrow(raster) / scale
  )
}

no_positions <- function(n) {
  list(
    coords = NULL, sample = new_factor(rep(1L, n), "section1"), y_down = FALSE,
    off_tissue = logical(n)
  )
}

is_matrix_like <- function(x) !is_object(x) && length(dim(x)) == 2
