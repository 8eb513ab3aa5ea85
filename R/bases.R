# Base clusterings, and their consensus. The core makes each from a randomly stretched view.

# For each of `count` bases, its labels at each of `levels`, a run of numbers of clusters.
base_clusterings <- function(points, levels, start, count, run) {
  call_core(
    "base_clusterings",
    points = points, lowest = min(levels), highest = max(levels),
    start = min(start, nrow(points)), count = count, run = run
  )
}

# The adjusted Rand index of each of `left` with each of `right`.
base_agreement <- function(left, right, run) {
  call_core("agreement", left = left, right = right, run = run)
}

# Bases agree this well only on domains that are truly distinct.
distinct_agreement <- 0.9

# list(bases, view) from list(sharp, broad), either of which may be NULL. Smoothing costs small
# domains and borders, so it stays light where that already gives one clear answer.
draw_bases <- function(smoothed, k, run, recipe = full_recipe) {
  draw <- \(points, count) base_clusterings(points, k, recipe$surplus * k, count, run)
  agreement <- function(view) {
    bases <- draw(sample_rows(smoothed[[view]], 12000), 16)
    scores <- base_agreement(bases, bases, run)
    mean(scores[upper.tri(scores)])
  }
  sharp <- if (is.null(smoothed$sharp)) 0 else agreement("sharp")
  view <- if (sharp >= distinct_agreement && sharp >= agreement("broad") - 0.01) "sharp" else "broad"
  list(bases = draw(smoothed[[view]], recipe$bases), view = view)
}

sample_rows <- function(points, size) take_rows(points, as.integer(even_sample(seq_len(nrow(points)), size)))

# list(labels, confidence, view).
consensus_clusters <- function(smoothed, k, run, recipe = full_recipe) {
  drawn <- draw_bases(smoothed, k, run, recipe)
  c(call_core("consensus", bases = drawn$bases, run = run), drawn["view"])
}
