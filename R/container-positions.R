# Where each spot lies and which section it is in: what the containers know, overridden by the
# user's `coords` and `sample`.

# list(coords, sample, y_down, off_tissue) over all spots. Those not `needed` may be NA. If `sample`
# is not the containers' own, `notes` say why, and `planes` has the sections within stacks.
locate_spots <- function(containers, coords = NULL, sample = NULL, needed = FALSE) {
  spots <- list_spots(containers)
  own <- lapply(containers, container_positions)
  off_tissue <- stack_values(lapply(own, `[[`, "off_tissue"))
  if (is.null(coords)) {
    positions <- stack_positions(lapply(own, parse_own_positions))
  } else {
    positions <- given_positions(containers, coords, spots, needed & !off_tissue)
  }
  positions$off_tissue <- positions$off_tissue | off_tissue
  if (!is.null(sample)) {
    return(c(positions, list(sample = given_sections(containers, sample, spots))))
  }
  settle <- function(container, own, placed, names) {
    sample <- if (is.null(coords)) own$sample else place_imageless(own$sample)
    settle_sections(sample, placed, container_columns(container), names)
  }
  settled <- Map(
    settle, containers, own, by_container(positions$coords, spots), by_container(spots$names, spots)
  )
  join <- \(field) join_sections(lapply(settled, field), names(containers), rename = TRUE)
  positions$sample <- join(\(one) one$sample)
  if (any(vapply(settled, \(one) !is.null(one$planes), NA))) {
    positions$planes <- join(\(one) one$planes %||% one$sample)
  }
  positions$notes <- unique(unlist(lapply(settled, `[[`, "notes")))
  check_no_stray(positions, length(containers))
  positions
}

# `sample = FALSE` makes each container one section.
given_sections <- function(containers, sample, spots) {
  labels <- if (isFALSE(sample)) {
    new_factor(rep(1L, spots$n), "section1")
  } else {
    read_grouping(containers, sample, spots)
  }
  join_sections(by_container(labels, spots), names(containers), rename = isFALSE(sample))
}

# A third column that is no axis may hold the sections, unless they are known from elsewhere.
check_no_stray <- function(positions, n_containers) {
  if (length(positions$stray) > 0 && nlevels(positions$sample) <= n_containers) {
    abort_cantons(
      c(
        "Can't tell what column {.val {positions$stray[[1]]}} of {.arg coords} is.",
        i = "If it gives the sections, pass it as {.arg sample}. If it is an axis, name it
             {.val z}. Otherwise, leave it out."
      ),
      "coords"
    )
  }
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
  if (length(own$nameless) > 0) {
    abort_cantons(
      c(
        "The image{?s} {.val {own$nameless}} name{?s/} none of the cells of {.arg x}.",
        i = "Build an image from positions with the cells' names, or pass {.arg coords}."
      ),
      "coords"
    )
  }
  positions <- table_positions(own$coords)
  positions$y_down <- (positions$y_down || own$y_down) && !isTRUE(own$cartesian)
  # A raw Seurat object has counts for the whole slide, but its image holds only the tissue.
  positions$off_tissue <- is.na(own$sample)
  positions
}

stack_positions <- function(positions) {
  list(
    coords = stack_coords(lapply(positions, `[[`, "coords")),
    y_down = any(vapply(positions, `[[`, logical(1), "y_down")),
    off_tissue = unlist(lapply(positions, `[[`, "off_tissue"), use.names = FALSE),
    stray = unlist(lapply(positions, `[[`, "stray"), use.names = FALSE)
  )
}

# Flat sections lie at z = 0 when they are joined with ones that have depth.
stack_coords <- function(coords) {
  n_axes <- max(vapply(coords, ncol, integer(1)))
  stack_rows(lapply(coords, \(one) if (ncol(one) < n_axes) cbind(one, z = 0) else one))
}

given_positions <- function(containers, coords, spots, needed) {
  if (is.character(coords) && is.null(dim(coords))) {
    read <- \(x) table_positions(named_coords(x, coords), chosen = length(coords) > 1)
    return(stack_positions(lapply(containers, read)))
  }
  if (rlang::is_bare_list(coords, n = length(containers))) {
    if (rlang::is_named(coords) && setequal(names(coords), names(containers))) {
      coords <- coords[names(containers)]
    }
    one <- \(x, table, needed) given_positions(list(x), table, list_spots(list(x)), needed)
    return(stack_positions(Map(one, containers, coords, by_container(needed, spots))))
  }
  if (!is_matrix_like(coords)) {
    abort_argument(coords, "coords", "a matrix, a data frame, or names of columns or a reduction")
  }
  positions <- table_positions(coords)
  rows <- match_spots(spots, table_spots(coords), needed, kind = "coords")
  positions$coords <- take_rows(positions$coords, rows)
  positions$off_tissue <- take_rows(positions$off_tissue, rows) & !is.na(rows)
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
  if (has_unlabelled(sample)) {
    levels(sample) <- c(levels(sample), if (nlevels(sample) != 1) "no image")
    sample[is.na(sample)] <- levels(sample)[[nlevels(sample)]]
  }
  sample
}

# A factor over all spots, from a column's name or from a value for each spot.
read_grouping <- function(containers, group, spots, arg = rlang::caller_arg(group)) {
  # For a single spot, one string may also be its value.
  is_column <- is_string(group) &&
    (spots$n > 1 || group %in% names(container_columns(containers[[1]])))
  if (is_column) {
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
  as_factor(as_utf8(group))[match_spots(spots, vector_spots(group, arg))]
}

# One factor from each container's own. Two containers never share a section: a container that is
# one section goes by its name in the list, and labels that clash are told apart by that name.
join_sections <- function(sections, names, rename) {
  sections <- lapply(unname(sections), \(section) name_blank_level(drop_levels(section)))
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
  new_factor(stack_values(codes), make.unique(as.character(unlist(labels))))
}

# For each section with an image: list(raster, xmin, xmax, ymin, ymax). `sample` is a factor over
# all spots, for sections other than the object's own.
read_images <- function(x, sample = NULL) {
  if (!holds_objects(x)) {
    return(list())
  }
  containers <- as_containers(x)
  own <- lapply(containers, \(one) container_positions(one)$sample)
  sample <- sample %||% join_sections(own, names(containers), rename = TRUE)
  rename <- function(container, own, sample) {
    images <- container_images(container)
    sources <- split(as.character(own), sample, drop = TRUE)
    Filter(Negate(is.null), lapply(sources, \(names) covering_image(images[unique(names)])))
  }
  samples <- by_container(sample, list_spots(containers))
  do.call(c, unname(Map(rename, containers, own, samples)))
}

# The image for a section that spans several. Each starts at the frame's origin, so the largest
# covers the rest.
covering_image <- function(images) {
  images <- Filter(Negate(is.null), images)
  area <- \(image) (image$xmax - image$xmin) * (image$ymax - image$ymin)
  if (length(images) > 0) images[[which.max(vapply(images, area, numeric(1)))]]
}

# The sections of one `element` of a cohort. Two elements are never one section.
name_element_sections <- function(sample, element) {
  several <- nlevels(sample) > 1
  levels(sample) <- if (several) qualified_sections(element, levels(sample)) else element
  sample
}
