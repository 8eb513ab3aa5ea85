# The domains of a given number: which bases to draw, and the picture to label spots in.

# list(bases, picture, is_distinct): the bases for `k` domains, the picture to label spots in, and
# whether that one picture gave them all.
choose_bases <- function(pictures, k, run, count = tuning$bases) {
  trial <- distinct_trial(pictures, k, run)
  if (!is.null(trial)) {
    return(list(bases = trial$bases, picture = trial$picture, is_distinct = TRUE))
  }
  bases <- draw_bases(pictures, pictures$graded, k, ceiling(count / length(pictures$graded)), run)
  list(bases = bases, picture = pictures$middle, is_distinct = FALSE)
}

# list(labels, picture).
consensus_labels <- function(pictures, k, run) {
  chosen <- choose_bases(pictures, k, run)
  labels <- consensus_of(chosen$bases, run)
  picture <- if (chosen$is_distinct) cleanest_picture(pictures, chosen$picture, labels, run)
  list(labels = labels, picture = picture %||% chosen$picture)
}
