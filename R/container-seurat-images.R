# Positions and sections from a Seurat object's images.

# Each image is a section. The largest go first, so that a cell which a cropped view repeats stays
# with the main one.
#' @export
container_positions.Seurat <- function(x) {
  cells <- rownames(x@meta.data)
  positions <- no_positions(length(cells))
  positions$off_tissue <- is_off_tissue(x@meta.data, length(cells))
  if (length(x@images) == 0) {
    return(positions)
  }
  images <- lapply(x@images, image_positions)
  sizes <- vapply(images, \(image) length(image$cells), integer(1))
  stacked <- stack_positions(images)
  spot <- match_names(unlist(lapply(images, `[[`, "cells"), use.names = FALSE), cells)
  image <- rep(seq_along(images), sizes)

  row <- rep(NA_integer_, length(cells))
  last_wins <- rev(order(-sizes[image]))
  last_wins <- last_wins[!is.na(spot[last_wins])]
  row[spot[last_wins]] <- last_wins
  section <- join_overlapping_views(image, row[spot], stacked$coords)
  list(
    coords = take_rows(stacked$coords, row),
    sample = drop_levels(new_factor(section[row], names(images))),
    # SpatialDimPlot() reverses y. ImageDimPlot() swaps the axes, which is that view turned.
    y_down = TRUE,
    nameless = if (anyNA(row)) names(images)[setdiff(image, image[!is.na(spot)])],
    off_tissue = positions$off_tissue | stacked$off_tissue[row] %in% TRUE
  )
}

# Images that put the same cell at the same position are views of one section. Each row of `coords`
# is in an `image`, and `kept` is the row that stands for its cell.
join_overlapping_views <- function(image, kept, coords) {
  repeats <- which(image != image[kept])
  same <- rowSums(coords[repeats, , drop = FALSE] != coords[kept[repeats], , drop = FALSE]) == 0
  repeats <- repeats[which(same)]
  section <- seq_len(max(image, 0))
  for (view in unique(image[repeats])) {
    mains <- unique(image[kept[repeats[image[repeats] == view]]])
    section[section %in% section[c(view, mains)]] <- section[[mains[[1]]]]
  }
  section[image]
}

# list(cells, coords, y_down, off_tissue). Visium positions are full-resolution pixels, with x
# along the image's width.
image_positions <- function(image) {
  if (inherits(image, "FOV")) {
    return(fov_positions(image))
  }
  if (inherits(image, "VisiumV1")) {
    table <- image@coordinates[c("imagecol", "imagerow")]
    table$in_tissue <- image@coordinates[["tissue"]]
  } else if (inherits(image, "SlideSeq")) {
    # Each subset() adds one more column of cell names.
    table <- rlang::set_names(image@coordinates[1:2], c("x", "y"))
  } else {
    table <- SeuratObject::GetTissueCoordinates(image)
  }
  c(list(cells = table_keys(table) %||% rownames(table)), table_positions(table))
}

fov_positions <- function(fov) {
  centroids <- Find(\(boundary) inherits(boundary, "Centroids"), fov@boundaries)
  if (is.null(centroids)) {
    positions <- segmentation_centres(fov@boundaries[[1]])
  } else {
    cells <- centroids@cells[seq_len(nrow(centroids@coords))]
    positions <- list(cells = cells, coords = centroids@coords)
  }
  is_visium <- inherits(fov, "VisiumV2")
  # Before Seurat 5.4, which added this slot, x was the image's row.
  if (is_visium && !identical(attr(fov, "coords_x_orientation"), "horizontal")) {
    positions$coords <- positions$coords[, 2:1, drop = FALSE]
  }
  storage.mode(positions$coords) <- "double"
  dimnames(positions$coords) <- list(NULL, c("x", "y"))
  c(positions, list(y_down = TRUE, off_tissue = logical(length(positions$cells))))
}

segmentation_centres <- function(segmentation) {
  if (!isTRUE(attr(segmentation, "compact"))) {
    centres <- vapply(segmentation@polygons, \(polygon) polygon@labpt, double(2))
    return(list(cells = SeuratObject::Cells(segmentation), coords = t(centres)))
  }
  # A compact segmentation is a table of vertices, where a closed ring repeats its first one.
  cell <- as.character(segmentation@sf.data$cell)
  vertices <- cbind(segmentation@sf.data$x, segmentation@sf.data$y)
  first <- match(cell, cell)
  counted <- first == seq_along(cell) | rowSums(vertices != vertices[first, ]) > 0
  sums <- rowsum(cbind(vertices, 1) * counted, first)
  list(cells = cell[unique(first)], coords = sums[, 1:2, drop = FALSE] / sums[, 3])
}

#' @export
container_images.Seurat <- function(x) {
  visium <- Filter(\(image) inherits(image, c("VisiumV1", "VisiumV2")), x@images)
  visium <- Filter(\(image) length(image@image) > 1, visium)
  lapply(visium, \(image) placed_image(grDevices::as.raster(image@image), visium_scale(image)))
}

# Seurat does not record which of Space Ranger's images it holds. Low-resolution ones are 600 to
# 1,200 pixels wide, and high-resolution ones 2,000 or more.
visium_scale <- function(image) {
  image@scale.factors[[if (max(dim(image@image)) >= 2000) "hires" else "lowres"]]
}
