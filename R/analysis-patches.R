#' Find the connected pieces of each domain
#'
#' Splits each domain into patches, such as tumour nests or follicles, and outlines and measures
#' them in the units of the positions.
#'
#' @section Neighbours, gaps and strays:
#' Spots are neighbours if a Delaunay triangulation of their section joins them, unless they meet
#' only at a corner, as across a square of a grid, or there is a gap between them. A gap is judged
#' by the local spacing, so density may vary. On a grid it is a missing row or more, and among
#' scattered cells a void about three spacings wide. Spots labelled `NA` count as missing tissue.
#'
#' A border runs between the last spots of two domains, nearer to the denser side. The tissue ends
#' half a spacing beyond its last spots.
#'
#' A piece with fewer than `min_spots` spots is stray. It makes no patch, and no hole or border
#' either: it lies inside the outline of the patch that it touches most.
#'
#' @section Three dimensions:
#' Outlines are flat. A section that is no more than three spacings deep is seen along z. A stack
#' is outlined plane by plane, and `patches` and `outlines` gain a column `z`. Other volumes are
#' refused.
#'
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, a [cohort()] of them,
#'   or a `cantons_fit`. With `group` and `coords`, a features x spots matrix will do.
#' @inheritParams domain_markers
#' @param coords The positions, as [find_domains()] takes them. The default is those of the fit, or
#'   else the object's own.
#' @param min_spots The fewest spots in a piece that is not stray. With 1, every spot counts.
#' @param data For a fit: the object or cohort that it was made from, which holds the metadata
#'   columns that other arguments name.
#'
#' @returns A list of class `cantons_patches`:
#'   * `patches`: a data frame with a row for each patch, by section and domain, the largest first.
#'     * `patch`: its number, which is also its row.
#'     * `sample`, `domain`, `n_spots`.
#'     * `area`, `perimeter`: those of its outline, holes taken into account.
#'     * `x`, `y`: the centre of its area.
#'     * `elongation`: its long axis over its short one, which is 1 for a disc.
#'     * `at_edge`: whether its outer ring meets the edge of the tissue or a gap, so that its true
#'       size may be greater.
#'   * `patch`: each spot's patch. It is `NA` for stray and unlabelled spots.
#'   * `outlines`: a data frame with a row for each vertex: `patch`, `sample`, `domain`, `ring`,
#'     `hole`, `x` and `y`. A patch's ring 1 is its outer one, and runs anticlockwise where y points
#'     up. Further rings are holes, and run the other way. A ring ends on its first vertex. Each
#'     patch is a valid polygon, as GeoJSON and the sf package define one, and no two overlap.
#' @family architecture
#' @seealso [plot.cantons_patches()]
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 1500, n_genes = 20, n_domains = 3, layout = "follicles")
#' found <- domain_patches(tissue$counts, group = tissue$domain, coords = tissue$coords)
#' subset(found$patches, domain == 3)
#' plot(found)
domain_patches <- function(x, name = NULL, group = NULL, min_spots = 5, coords = NULL,
                           sample = NULL, data = NULL, threads = NULL) {
  check_count(min_spots)
  resolve_threads(threads)
  request <- map_request(name, group, data, coords, sample)
  map_patches(read_map(x, request, c("domain", "coords", "colours")), min_spots, threads)
}

map_patches <- function(map, min_spots, threads) {
  spots <- labelled_spots(map)
  planes <- flat_planes(map, spots)
  flat <- replace(map, c("coords", "sample"), list(map$coords[, 1:2, drop = FALSE], planes$plane))
  found <- measure_map("patches", flat, spots, min_spots, threads)

  patches <- data.frame(
    patch = seq_along(found$area), sample = planes$sample[found$sample],
    domain = new_factor(found$domain, levels(map$domain)), n_spots = as.integer(found$n_spots),
    found[c("area", "perimeter", "x", "y", "elongation")], at_edge = found$at_edge == 1
  )
  patch <- rep(rep(patches$patch, found$n_rings), found$n_vertices)
  ring <- rep(sequence(found$n_rings), found$n_vertices)
  outlines <- data.frame(
    patch,
    sample = patches$sample[patch], domain = patches$domain[patch], ring, hole = ring > 1,
    x = found$vertex_x, y = found$vertex_y
  )
  patches$z <- planes$z[found$sample]
  outlines$z <- patches[["z"]][patch]
  structure(
    list(
      patches = patches, patch = over_all_spots(as.integer(found$patch), map, spots),
      outlines = outlines
    ),
    y_down = isTRUE(map$y_down), colours = map$colours, class = "cantons_patches"
  )
}

# A section that is at most this many spacings deep is one layer of cells.
thin_section <- 3
# The planes of a stack hold at least this many spots on average.
plane_spots <- 20

# Each spot's `plane`, and each plane's `sample` and `z`. A flat section is one plane.
flat_planes <- function(map, spots) {
  z <- numeric(map$spots$n)
  stacks <- if (ncol(map$coords) > 2) {
    Filter(\(own) is_stack(finite_coords(map, own)), split(spots, map$sample[spots], drop = TRUE))
  }
  if (length(stacks) == 0) {
    return(list(plane = map$sample, sample = factor(levels(map$sample), levels(map$sample))))
  }
  for (own in stacks) {
    z[own] <- map$coords[own, 3]
  }
  depth <- as_factor(z)
  plane <- as_factor(cell_index(map$sample, depth))
  first <- match(seq_len(nlevels(plane)), as.integer(plane))
  list(plane = plane, sample = map$sample[first], z = z[first])
}

is_stack <- function(coords) {
  extent <- apply(coords, 2, \(axis) diff(range(axis)))
  if (extent[[3]] <= thin_section * sqrt(extent[[1]] * extent[[2]] / nrow(coords))) {
    return(FALSE)
  }
  if (length(unique(coords[, 3])) > max(nrow(coords) / plane_spots, 1)) {
    abort_cantons(
      c(
        "Can't outline patches in a volume: the spots must lie in planes.",
        i = "Round z to slices, or leave it out of {.arg coords} to look along it."
      ),
      "coords"
    )
  }
  TRUE
}

#' @export
print.cantons_patches <- function(x, ...) {
  patches <- x$patches
  cat(cli::pluralize("{nrow(patches)} patch{?es}, {sum(patches$at_edge)} at the tissue's edge"))
  cat("\n")
  print(utils::head(patches, 10), row.names = FALSE, digits = 4)
  if (nrow(patches) > 10) {
    cat("The rest are in $patches.\n")
  }
  invisible(x)
}
