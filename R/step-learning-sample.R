# The spots on which find_domains() learns, where there are too many to need them all. Spots follow
# a space-filling curve, so a run of them is a compact patch, which keeps its neighbours.

# The numbers of some spots, in ascending order. `outline` is evaluated only if they are many.
learning_spots <- function(n, outline) {
  if (n <= tuning$whole_spots) seq_len(n) else spots_of_patches(outline, varied_patches(outline))
}

# The same by a matrix of the spots' `values`.
learning_rows <- function(values, sample) {
  learning_spots(nrow(values), outline_patches(sample, \(spots) take_rows(values, spots)))
}

spots_of_patches <- function(outline, taken) {
  sequence(outline$sizes[taken], (cumsum(outline$sizes) - outline$sizes + 1L)[taken])
}

# list(sizes, pieces, means): each section cut into equal patches, each patch into a few pieces, and
# the pieces' means of values_of(spots). A small nest stands out in a piece, and hardly in a patch.
outline_patches <- function(sample, values_of) {
  cut_up <- \(n, count) diff(floor(seq(0, count) * as.double(n) / count))
  sections <- tabulate(sample)[unique(as.integer(sample))]
  sizes <- as.integer(unlist(Map(cut_up, sections, ceiling(sections / tuning$patch_spots))))
  counts <- (sizes - 1L) %/% tuning$patch_step + 1L
  spots <- sequence(counts, cumsum(sizes) - sizes + 1L, by = tuning$patch_step)
  pieces <- ceiling(tuning$patch_pieces * sizes / tuning$patch_spots)
  piece <- rep(seq_len(sum(pieces)), unlist(Map(cut_up, counts, pieces)))
  list(sizes = sizes, pieces = pieces, means = group_means(values_of(spots), piece))
}

# The same for a study's first modality. A random projection keeps the distances between patches,
# and needs no model. Outlines of several studies can be compared if they go by the same `features`.
outline_study <- function(study, normalize, run, features = study$modalities[[1]]$features) {
  name <- names(study$modalities)[[1]]
  recipe <- if (resolve_recipes(normalize, study)[[name]] == "none") "none" else "log"
  check_values(study$modalities[[name]], name, recipe)
  view <- normalized_view(study, name, recipe, run, tuning$patch_depth)
  signs <- rbind(random_signs(length(features), tuning$patch_rank), 0)
  signs <- signs[match(view$features, features, nrow(signs)), , drop = FALSE]
  view <- bind_view(study, view)
  project <- \(view) view_times(view, signs, run, keep = TRUE)
  # From a file, all columns come quicker than every fourth.
  values_of <- function(spots) {
    if (is_at_hand(study)) project(view_of_spots(view, spots)) else take_rows(project(view), spots)
  }
  outline_patches(study$sample, values_of)
}

# The numbers of the patches in the sample. Most are evenly spaced, and then each is the patch with
# the piece least like any taken so far. So a rare domain is in the sample.
varied_patches <- function(outline) {
  sizes <- outline$sizes
  means <- outline$means
  patch <- rep(seq_along(sizes), outline$pieces)
  gaps_to <- function(patches) {
    seen <- means[patch %in% patches, , drop = FALSE]
    rowSums((means - seen[nearest_centres(means, seen, single_thread)$labels, , drop = FALSE])^2)
  }
  taken <- even_sample(seq_along(sizes), tuning$even_patches * tuning$sample_spots / mean(sizes))
  gaps <- gaps_to(taken)
  while (sum(sizes[taken]) < tuning$sample_spots && length(taken) < length(sizes)) {
    odd <- patch[[which.max(replace(gaps, patch %in% taken, -1))]]
    taken <- c(taken, odd)
    gaps <- pmin(gaps, gaps_to(odd))
  }
  sort(taken)
}

# The study itself if it is small and in memory, and otherwise a sample that is.
learning_study <- function(study, normalize, run) {
  make_room(n_spots(study))
  spots <- learning_spots(n_spots(study), outline_study(study, normalize, run))
  is_whole <- length(spots) == n_spots(study)
  if (is_whole && is_at_hand(study)) study else sample_study(study, spots, run)
}

# The same for a cohort, whose `survey` has each element's `outline`.
learning_cohort <- function(survey, run) {
  outlines <- lapply(survey$elements[survey$turns], `[[`, "outline")
  field <- \(name) lapply(unname(outlines), `[[`, name)
  outline <- list(
    sizes = unlist(field("sizes")), pieces = unlist(field("pieces")),
    means = stack_rows(field("means"))
  )
  spots <- learning_spots(sum(outline$sizes), outline)
  starts <- cumsum(c(0, survey$fitted[survey$turns]))
  turn <- findInterval(spots - 1, starts)
  rows <- split(as.integer(spots - starts[turn]), factor(survey$turns[turn], seq_along(outlines)))
  gather_cohort(survey, rows, run)
}
