# The spots on which find_domains() learns, where there are too many to need them all. Spots follow
# a space-filling curve, so a run of them is a compact patch, which keeps its neighbours.

# The numbers of some spots, in ascending order. `outline` is evaluated only if they are many.
learning_spots <- function(n, outline) {
  if (n <= tuning$whole_spots) seq_len(n) else patch_spots(outline$sizes, varied_patches(outline))
}

# The same by a matrix of the spots' `values`.
learning_rows <- function(values, sample) {
  learning_spots(nrow(values), outline_patches(sample, \(spots) take_rows(values, spots)))
}

patch_spots <- function(sizes, taken) sequence(sizes[taken], (cumsum(sizes) - sizes + 1L)[taken])

# list(sizes, means): each section cut into equal patches, and their means of values_of(spots).
outline_patches <- function(sample, values_of) {
  cut_up <- function(n) {
    count <- ceiling(n / tuning$patch_spots)
    diff(floor(seq(0, count) * as.double(n) / count))
  }
  sizes <- as.integer(unlist(lapply(tabulate(sample)[unique(as.integer(sample))], cut_up)))
  counts <- (sizes - 1L) %/% tuning$patch_step + 1L
  spots <- sequence(counts, cumsum(sizes) - sizes + 1L, by = tuning$patch_step)
  list(sizes = sizes, means = group_means(values_of(spots), rep(seq_along(sizes), counts)))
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
  project <- \(spots) {
    call_core("project", view = view_of_spots(view, spots), loadings = signs, run = run)
  }
  outline_patches(study$sample, project)
}

# The numbers of the patches in the sample. Most are evenly spaced, and then each is the patch least
# like any taken so far. So a rare domain is in the sample.
varied_patches <- function(outline) {
  sizes <- outline$sizes
  means <- outline$means
  even_spots <- tuning$even_patches * tuning$sample_spots
  taken <- even_sample(seq_along(sizes), even_spots / mean(sizes))
  gaps_to <- \(patches) rowSums((means - means[patches, , drop = FALSE])^2)
  nearest <- nearest_centres(means, means[taken, , drop = FALSE], single_thread)$labels
  gaps <- gaps_to(taken[nearest])
  while (sum(sizes[taken]) < tuning$sample_spots && length(taken) < length(sizes)) {
    odd <- which.max(replace(gaps, taken, -1))
    taken <- c(taken, odd)
    gaps <- pmin(gaps, gaps_to(rep(odd, length(sizes))))
  }
  sort(taken)
}

# The study itself if it is small and in memory, and otherwise a sample that is.
learning_study <- function(study, normalize, run) {
  spots <- learning_spots(n_spots(study), outline_study(study, normalize, run))
  is_whole <- length(spots) == n_spots(study)
  if (is_whole && is_at_hand(study)) study else sample_study(study, spots, run)
}

# The same for a cohort, whose `survey` has each element's `outline`.
learning_cohort <- function(survey, run) {
  outlines <- lapply(survey$elements[survey$turns], `[[`, "outline")
  outline <- list(
    sizes = unlist(lapply(outlines, `[[`, "sizes"), use.names = FALSE),
    means = stack_rows(lapply(outlines, `[[`, "means"))
  )
  spots <- learning_spots(sum(outline$sizes), outline)
  starts <- cumsum(c(0, survey$fitted[survey$turns]))
  turn <- findInterval(spots - 1, starts)
  rows <- split(as.integer(spots - starts[turn]), factor(survey$turns[turn], seq_along(outlines)))
  gather_cohort(survey, rows, run)
}
