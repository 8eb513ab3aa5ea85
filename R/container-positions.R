# Where each spot lies and which section it is in: what the containers know, overridden by the
# user's `coords` and `sample`.

# list(coords, sample, y_down, off_tissue) over all spots. Those not `needed` may be NA.
locate_spots <- function(containers, coords = NULL, sample = NULL, needed = FALSE) {
  spots <- list_spots(containers)
  own <- lapply(containers, container_positions)
  off_tissue <- unlist(lapply(own, `[[`, "off_tissue"), use.names = FALSE)
  if (is.null(coords)) {
    positions <- stack_positions(lapply(own, parse_own_positions))
  } else {
    positions <- given_positions(containers, coords, spots, needed & !off_tissue)
  }
  positions$off_tissue <- positions$off_tissue | off_tissue
  sections <- if (is.null(sample)) {
    lapply(own, \(one) if (is.null(coords)) one$sample else place_imageless(one$sample))
  } else {
    split(read_grouping(containers, sample, spots), spots$container)
  }
  positions$sample <- join_sections(sections, names(containers), rename = is.null(sample))
  positions$sample_hint <- if (is.null(sample)) unlist(lapply(own, `[[`, "sample_hint"))[1]
  positions
}

parse_own_positions <- function(own) {
  if (length(own$coords) == 0) {
    abort_cantons(
      c(
        "Can't find the positions of the spots in {.arg x}.",
        i = "Pass a spots x 2 matrix or data frame as {.arg coords}.",
        i = "An object's metadata columns or reduction can be named instead:
             {.code coords = c(\"x\", \"y\")} or {.code coords = \"spatial\"}."
      ),
      c("no_coords", "coords")
    )
  }
  positions <- table_positions(own$coords)
  positions$y_down <- positions$y_down || own$y_down
  # A raw Seurat object has counts for the whole slide, but its image holds only the tissue.
  positions$off_tissue <- is.na(own$sample)
  positions
}

stack_positions <- function(positions) {
  list(
    coords = stack_coords(lapply(positions, `[[`, "coords")),
    y_down = any(vapply(positions, `[[`, logical(1), "y_down")),
    off_tissue = unlist(lapply(positions, `[[`, "off_tissue"), use.names = FALSE)
  )
}

# Flat sections lie at z = 0 when they are joined with ones that have depth.
stack_coords <- function(coords) {
  n_axes <- max(vapply(coords, ncol, integer(1)))
  stack_rows(lapply(coords, \(one) if (ncol(one) < n_axes) cbind(one, z = 0) else one))
}

given_positions <- function(containers, coords, spots, needed) {
  if (is.character(coords) && is.null(dim(coords))) {
    return(stack_positions(lapply(containers, \(x) table_positions(named_coords(x, coords)))))
  }
  if (rlang::is_bare_list(coords, n = length(containers))) {
    if (rlang::is_named(coords) && setequal(names(coords), names(containers))) {
      coords <- coords[names(containers)]
    }
    one <- \(x, table, needed) given_positions(list(x), table, list_spots(list(x)), needed)
    return(stack_positions(Map(one, containers, coords, split(needed, spots$container))))
  }
  if (!is_matrix_like(coords)) {
    abort_argument(coords, "coords", "a matrix, a data frame, or names of columns or a reduction")
  }
  positions <- table_positions(coords)
  rows <- match_spots(spots, table_spots(coords), needed, kind = "coords")
  positions$coords <- take_rows(positions$coords, rows)
  positions$off_tissue <- positions$off_tissue[rows] %in% TRUE
  positions
}

named_coords <- function(x, names) {
  if (length(names) == 1) {
    return(stack_reduction(list(x), names))
  }
  if (!length(names) %in% 2:3) {
    abort_argument(names, "coords", "the names of 2 or 3 columns, or of one reduction")
  }
  list2DF(lapply(rlang::set_names(names), \(name) stack_column(list(x), name)))
}

# With `coords`, spots outside every image have a position too, and so need a section.
place_imageless <- function(sample) {
  if (anyNA(sample)) {
    levels(sample) <- c(levels(sample), if (nlevels(sample) != 1) "no image")
    sample[is.na(sample)] <- levels(sample)[[nlevels(sample)]]
  }
  sample
}

# A factor over all spots, from a column's name or from a value for each spot.
read_grouping <- function(containers, group, spots, arg = rlang::caller_arg(group)) {
  if (is_string(group) && spots$n > 1) {
    return(as_factor(stack_column(containers, group)))
  }
  force(arg)
  # What `object[["column"]]` gives in Seurat.
  if (is.data.frame(group) && ncol(group) == 1) {
    group <- stats::setNames(group[[1]], explicit_row_names(group))
  }
  if (!is.atomic(group) || length(group) != spots$n) {
    abort_cantons(
      "{.arg {arg}} must name a metadata column or have a value for each of the {spots$n} spots,
       but is {.obj_type_friendly {group}} of length {length(group)}.",
      "argument"
    )
  }
  as_factor(group)[match_spots(spots, vector_spots(group, arg))]
}

# One factor from each container's own. Two containers never share a section: a container that is
# one section goes by its name in the list, and labels that clash are told apart by that name.
join_sections <- function(sections, names, rename) {
  sections <- lapply(unname(sections), drop_levels)
  labels <- lapply(sections, levels)
  single <- lengths(labels) == 1
  names <- names %||% character(length(sections))
  named <- !is.na(names) & nzchar(names)
  names[!named] <- paste0("section", which(!named))
  labels[rename & single & named] <- names[rename & single & named]
  if (anyDuplicated(unlist(labels))) {
    labels <- Map(qualified_sections, names, labels)
    labels[rename & single] <- names[rename & single]
  }
  offsets <- cumsum(lengths(labels)) - lengths(labels)
  codes <- Map(\(section, offset) as.integer(section) + offset, sections, offsets)
  new_factor(unlist(codes), make.unique(as.character(unlist(labels))))
}

# For each section with an image: list(raster, xmin, xmax, ymin, ymax). `sample` is a factor over
# all spots, for sections other than the object's own. One that spans images gets none.
read_images <- function(x, sample = NULL) {
  if (!holds_objects(x)) {
    return(list())
  }
  containers <- as_containers(x)
  own <- lapply(containers, \(one) container_positions(one)$sample)
  sample <- sample %||% join_sections(own, names(containers), rename = TRUE)
  rename <- function(container, own, sample) {
    sources <- lapply(split(as.character(own), sample, drop = TRUE), unique)
    images <- container_images(container)
    sources <- unlist(Filter(\(source) is_string(source) && source %in% names(images), sources))
    rlang::set_names(images[sources], names(sources))
  }
  samples <- split(sample, list_spots(containers)$container)
  do.call(c, unname(Map(rename, containers, own, samples)))
}

qualified_sections <- function(owner, sections) paste(owner, sections, sep = ".", recycle0 = TRUE)

# The sections of one `element` of a cohort. Two elements are never one section.
name_element_sections <- function(sample, element) {
  several <- nlevels(sample) > 1
  levels(sample) <- if (several) qualified_sections(element, levels(sample)) else element
  sample
}
