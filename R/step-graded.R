# Scores for the numbers of domains in graded tissue, which has no true number.

# list(score, stability, left) for tissue without distinct domains. Stability is the agreement
# between bases of different pictures.
graded_scores <- function(ladders, pictures, levels, run) {
  middle <- ladders[[pictures$middle]]
  per_picture <- length(middle$bases) / length(levels)
  bases <- do.call(c, lapply(ladders[pictures$graded], `[[`, "bases"))
  across <- \(pictures) level_stability(bases, levels, pictures * (per_picture + 1), run)
  stability <- (across(1) + across(2)) / 2
  examples <- utils::head(middle$bases, tuning$ladder_bases * length(levels))
  explained <- rowMeans(matrix(explained_shares(middle$points, examples, run), length(levels)))
  list(
    score = nearness_to_best(levels, number_merits(levels, explained, stability)),
    stability = stability, left = 1 - explained[[length(levels)]]
  )
}

# A number earns its stability and the pattern that it explains, and pays for its logarithm. The
# pattern is what the first ladder explains, so that noise in an embedding does not dilute it.
number_merits <- function(levels, explained, stability) {
  pattern <- max(explained[levels <= tuning$ladder_tops[[1]]], 1e-12)
  steady <- as.vector(proportions(number_likeness(levels, tuning$level_blur), 1) %*% stability)
  merits <- explained / pattern + tuning$worth_of_stability * steady -
    tuning$price_of_number * log(levels)
  # Two or three clusters do well on any gradient.
  replace(merits, levels < min(tuning$fewest_graded, max(levels)), -Inf)
}

# From zero to one. Where several numbers do about equally well, one in their midst is the safest,
# and does not jump with the seed.
nearness_to_best <- function(levels, merits) {
  widths <- diff(log(c(levels, max(levels + 1, 1.125 * levels))))
  beliefs <- proportions(widths * exp((merits - max(merits)) / tuning$merit_doubt))
  as.vector(number_likeness(levels, tuning$level_reach) %*% beliefs)
}

number_likeness <- function(levels, width) {
  exp(-outer(log(levels), log(levels), `-`)^2 / (2 * width^2))
}
