# Sections, where the user names none. An object's images or sample ids are only a first guess: one
# of them may hide several sections, and several may be pieces of one.

# list(sample, planes, notes) for the spots of one container. `planes` are the sections of a stack,
# and `notes` say, a line each, what was changed. Spots that are NA in `sample` stay so.
settle_sections <- function(sample, coords, columns, spot_names) {
  placed <- seq_along(sample)
  if (has_unlabelled(sample) || !is.finite(sum(coords))) {
    placed <- which(!is.na(sample) & is.finite(rowSums(coords)))
  }
  if (length(placed) < 2) {
    return(list(sample = sample))
  }
  spots <- list(places = placed, coords = take_rows(coords, placed))
  # Splitting a section never adds repeats, so without any now there is none to look for later.
  spots$coincide <- repeat_share(take_rows(sample, placed), spots$coords) > min_repeat_share
  split <- split_piles(drop_levels(sample), spots, columns)
  split <- split_rounds(split, spots)
  check_not_piled(take_rows(split$sample, placed), spots, take_rows(spot_names, placed))
  joined <- join_pieces(split$sample, spots)
  replace(joined, "notes", list(c(split$notes, joined$notes)))
}

# Extents ----

# Each section's smallest and largest position: two sections x axes matrices, and their `sizes`.
section_extents <- function(sample, coords) {
  rows <- split(seq_along(sample), sample)
  limit <- function(fun, none) {
    t(vapply(rows, \(own) apply(coords[own, , drop = FALSE], 2, fun, none), numeric(ncol(coords))))
  }
  list(low = limit(min, Inf), high = limit(max, -Inf), sizes = lengths(rows))
}

# Sections x sections: how far two extents overlap along an axis. A gap is negative.
overlap_along <- function(extents, axis) {
  high <- extents$high[, axis]
  low <- extents$low[, axis]
  outer(high, high, pmin) - outer(low, low, pmax)
}

# Which two sections overlap, along every axis, by that `share` of the narrower one.
are_overlapping <- function(extents, share, axes = seq_len(ncol(extents$low))) {
  along <- function(axis) {
    width <- extents$high[, axis] - extents$low[, axis]
    overlap_along(extents, axis) >= share * outer(width, width, pmin)
  }
  `diag<-`(Reduce(`&`, lapply(axes, along)), FALSE)
}

# Pairs of sections are compared, so their number has a limit.
max_compared_sections <- 3000

# Sections on top of each other ----

# Metadata columns that name a piece of tissue, and those that may.
slide_words <- c("sample", "library", "section", "slide", "slice", "puck")
section_words <- c(slide_words, "fov", "field", "image")
group_words <- c(
  "orig.ident", "batch", "dataset", "run", "roi", "core", "tile", "well", "bregma", "replicate",
  "patient", "donor", "subject", "specimen", "animal", "mouse", "condition"
)

is_named_for <- function(names, words) {
  suffix <- "s?([._ -]?(id|name|number|num|no|nr|key|index|label)s?)?"
  is_spelled(names, whole_name(paste0("(tissue[._ -]?)?", words, suffix)))
}

# Splits `sample` by each metadata column whose groups lie on top of each other, coarsest first.
split_piles <- function(sample, spots, columns) {
  names <- as.character(names(columns))
  named <- is_named_for(names, c(section_words, group_words))
  # Where lattices coincide, any column that tells their spots apart will do.
  tried <- rlang::set_names(names[named | spots$coincide])
  groups <- lapply(tried, \(name) as_group(columns[[name]]))
  groups <- Filter(\(group) !is.null(group) && !anyNA(group[spots$places]), groups)
  turns <- order(!names(groups) %in% names[named], vapply(groups, nlevels, integer(1)))
  used <- character()
  for (name in names(groups)[turns]) {
    finer <- if (nlevels(groups[[name]]) > 1) cross_sections(sample, groups[[name]])
    if (nlevels(finer) > nlevels(sample) && is_pile(finer, sample, spots, name)) {
      sample <- finer
      used <- c(used, name)
    }
  }
  note <- "Taking the sections from {.field {used}}, whose groups lie on top of each other."
  list(sample = sample, notes = if (length(used) > 0) cli::format_inline(note))
}

# A metadata column as a factor, or NULL unless it could name sections.
as_group <- function(values) {
  values <- if (isS4(values)) as.vector(values) else values
  limit <- min(length(values) / 10, max_compared_sections)
  distinct <- if (is_label_vector(values)) unique(values)
  if (length(distinct) > 0 && length(distinct) <= limit) {
    name <- \(distinct) name_blank_level(drop_levels(as_factor(as_utf8(distinct))))
    if (is.factor(values)) name(values) else by_distinct(values, name, distinct)
  }
}

# A section for each pair of `sample` and `group`, named by the group alone if that is enough.
cross_sections <- function(sample, group) {
  pair <- as_factor(as.double(sample) * nlevels(group) + as.integer(group))
  first <- match(seq_len(nlevels(pair)), as.integer(pair))
  names <- as.character(group[first])
  if (anyDuplicated(names)) {
    names <- make.unique(qualified_sections(sample[first], names))
  }
  new_factor(as.integer(pair), names)
}

# Whether the `finer` sections, which the column `name` makes of `sample`, lie on top of each other.
is_pile <- function(finer, sample, spots, name) {
  finer <- drop_levels(finer[spots$places])
  sample <- sample[spots$places]
  if (spots$coincide && repeat_share(sample, spots$coords) > min_repeat_share &&
        repeat_share(finer, spots$coords) < min_repeat_share / 10) {
    return(TRUE)
  }
  if (!is_named_for(name, c(section_words, group_words)) ||
        nlevels(finer) > max_compared_sections) {
    return(FALSE)
  }
  parent <- as.integer(sample)[match(seq_len(nlevels(finer)), as.integer(finer))]
  extents <- section_extents(finer, spots$coords)
  covered <- rowSums(are_overlapping(extents, 0.3) & outer(parent, parent, "==")) > 0
  # Objects that were joined keep their spots together. A label within one tissue does not.
  joined <- length(rle(as.integer(finer))$values) == nlevels(finer)
  mean(covered[finer]) > 0.1 &&
    (joined || (is_named_for(name, section_words) && are_mingled(finer, sample, spots$coords)))
}

# Whether neighbours are in different `groups` at least half as often as chance would have it.
are_mingled <- function(groups, sample, coords) {
  strip <- rank(coords[, 1], ties.method = "min") %/% (2 * sqrt(nrow(coords)))
  differ <- \(order) mean(diff(as.integer(groups)[order]) != 0)
  shares <- proportions(table(sample, groups), 1)
  by_chance <- sum((1 - rowSums(shares^2, na.rm = TRUE)) * proportions(table(sample)), na.rm = TRUE)
  differ(order(sample, strip, coords[, 2])) > by_chance / 2
}

# Cells of one section share a position now and then. Sections on one lattice do so throughout.
min_repeat_share <- 0.25

# The share of spots whose position an earlier one of their section has, from some lines of them.
repeat_share <- function(sample, coords) {
  lines <- coords[even_sample(seq_len(nrow(coords)), 1000), 1]
  spots <- which(coords[, 1] %in% lines)
  mean(duplicated(position_ids(sample[spots], coords[spots, , drop = FALSE])))
}

position_ids <- function(sample, coords) {
  pair <- function(ids, axis) {
    both <- ids * (length(ids) + 1) + match(coords[, axis], coords[, axis])
    match(both, both)
  }
  Reduce(pair, seq_len(ncol(coords)), as.integer(sample))
}

# One section that goes through the same positions several times is that many sections.
split_rounds <- function(split, spots) {
  sample <- split$sample
  if (nlevels(sample) > 1 || !starts_again(sample[spots$places], spots) || anyNA(sample)) {
    return(split)
  }
  ids <- position_ids(sample[spots$places], spots$coords)
  round <- (seq_along(ids) - 1L) %/% max(ids) + 1L
  if (length(ids) != length(sample) || length(ids) %% max(ids) > 0 ||
        anyDuplicated(ids + as.double(round) * max(ids))) {
    return(split)
  }
  list(
    sample = new_factor(round, paste0("section", unique(round))),
    notes = sprintf("Taking %d runs of spots at the same positions as sections.", max(round))
  )
}

# Stops if a section looks like several that were joined end to end, with nothing to name them.
check_not_piled <- function(sample, spots, spot_names) {
  sign <- if (starts_again(sample, spots)) {
    "positions"
  } else if (repeats_barcodes(sample, spot_names)) {
    "barcodes"
  }
  if (!is.null(sign)) {
    abort_cantons(
      c(
        "{.arg x} seems to hold several sections on top of each other: its {sign} repeat.",
        i = "Give each spot's section as {.arg sample}, or {.code sample = FALSE} if there is one."
      ),
      "sample"
    )
  }
}

# Coarse positions repeat from the start, or by chance within a few times the root of their number.
# Those of a second section repeat only once the first has ended.
starts_again <- function(sample, spots) {
  if (!spots$coincide || repeat_share(sample, spots$coords) <= min_repeat_share) {
    return(FALSE)
  }
  ids <- position_ids(sample, spots$coords)
  anyDuplicated(ids) > max(50, 5 * sqrt(length(unique(ids))))
}

# Every Visium slide has the same barcodes. Joining objects adds a prefix or a suffix at most.
repeats_barcodes <- function(sample, names) {
  barcode <- "^.*?([ACGT]{16})-.*$"
  if (is.null(names) || !is_spelled(names[[1]], barcode)) {
    return(FALSE)
  }
  stems <- sub(barcode, "\\1", names, perl = TRUE, useBytes = TRUE)
  mean(duplicated(position_ids(sample, cbind(match(stems, stems))))) > min_repeat_share
}

# Pieces of one tissue ----

# list(sample, planes, notes), where serial sections or abutting fields have become one section.
join_pieces <- function(sample, spots) {
  n <- nlevels(sample)
  if (n < 2 || n > max_compared_sections || nlevels(drop_levels(sample[spots$places])) < n) {
    return(list(sample = sample))
  }
  extents <- section_extents(sample[spots$places], spots$coords)
  if (are_serial(extents)) {
    note <- sprintf("Taking %d sections at different z as one stack, with a batch each.", n)
    return(list(sample = merge_levels(sample, rep(1L, n)), planes = sample, notes = note))
  }
  mosaic <- find_mosaics(extents)
  n_joined <- sum(mosaic %in% mosaic[duplicated(mosaic)])
  if (n_joined == 0) {
    return(list(sample = sample))
  }
  note <- "Joining {n_joined} fields of view that abut, which leaves {max(mosaic)} section{?s}."
  list(sample = merge_levels(sample, mosaic), notes = cli::format_inline(note))
}

# Each lies above another, and no two share a plane.
are_serial <- function(extents) {
  ncol(extents$low) == 3 && all(`diag<-`(overlap_along(extents, 3) < 0, TRUE)) &&
    all(rowSums(are_overlapping(extents, 0.3, axes = 1:2)) > 0)
}

# A number for each field, which those that tile one tissue share.
find_mosaics <- function(extents) {
  widths <- (extents$high - extents$low)[, 1:2, drop = FALSE]
  spacing <- sqrt(widths[, 1] * widths[, 2] / extents$sizes)
  reach <- rep(seam_spacings * stats::median(spacing), length(spacing))
  gaps <- -pmin(overlap_along(extents, 1), overlap_along(extents, 2))
  # Where most fields abut, the few cells of one at the tissue's edge need not reach the seam.
  if (mean(rowSums(gaps <= reach) > 1) > 0.5) {
    is_sliver <- extents$sizes < stats::median(extents$sizes) / 5
    reach <- pmax(reach, seam_spacings * spacing, is_sliver * stats::median(widths) / 2)
  }
  touching <- igraph::graph_from_adjacency_matrix(gaps <= outer(reach, reach, pmax), "undirected")
  mosaic <- unname(igraph::components(touching)$membership)
  # Among fields that overlap, there is no telling which share a frame.
  apart <- mosaic %in% mosaic[rowSums(are_overlapping(extents, seam_overlap, axes = 1:2)) > 0]
  mosaic[apart] <- -which(apart)
  match(mosaic, unique(mosaic))
}

# A seam may lose the cells that it cuts, and stitching lets fields overlap a little.
seam_spacings <- 2.5
seam_overlap <- 0.05

# Levels with the same number in `into` become one, such as "fov1+8".
merge_levels <- function(sample, into) {
  name <- \(names) paste0(names[[1]], if (length(names) > 1) paste0("+", length(names) - 1))
  new_factor(into[sample], unname(vapply(split(levels(sample), into), name, character(1))))
}

# Without positions, the only sign of sections is a column that is named and stored like them.
unplaced_sections <- function(sample, columns) {
  names <- as.character(names(columns))
  for (name in names[is_named_for(names, c(slide_words, "orig.ident"))]) {
    group <- as_group(columns[[name]])
    if (nlevels(group) > 1 && !anyNA(group) &&
          length(rle(as.integer(group))$values) == nlevels(group)) {
      return(if (nlevels(sample) > 1) sample else group)
    }
  }
  sample
}

qualified_sections <- function(owner, sections) paste(owner, sections, sep = ".", recycle0 = TRUE)
