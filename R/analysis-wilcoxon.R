# The Wilcoxon test from per-group sums. A `stratum` is the result of rank_sums() for spots that
# were ranked together, with `features`, and `sizes`, the number of spots in each group.
stratum_matrices <- c("rank_sum", "detected", "total")
stratum_vectors <- c("features", "ties")

# Tests one group against the others. Strata are joined by van Elteren's test, which weights each
# by 1 / (n + 1). With a single stratum, everything here is the ordinary test.
test_group <- function(strata, group, signed) {
  contrasts <- lapply(strata, contrast_stratum, group)
  field <- function(name) lapply(contrasts, `[[`, name)
  weights <- unlist(field("weight"))
  shares <- proportions(weights * unlist(field("pairs")))
  # Means and shares are averaged with the test's weights, so they too compare within strata.
  average <- function(name) Reduce(`+`, Map(`*`, field(name), shares))
  shift <- Reduce(`+`, Map(`*`, field("shift"), weights))
  deviation <- sqrt(Reduce(`+`, Map(`*`, field("variance"), weights^2)))
  z <- ifelse(deviation > 0, pmax(abs(shift) - min(weights) / 2, 0) / deviation, 0)
  list(
    log2_fc = if (signed) {
      average("mean_in") - average("mean_out")
    } else {
      log2(average("padded_in") / average("padded_out"))
    },
    pct_in = average("pct_in"), pct_out = average("pct_out"), auc = average("auc"),
    p_value = 2 * stats::pnorm(-z)
  )
}

contrast_stratum <- function(stratum, group) {
  n <- sum(stratum$sizes)
  n_in <- stratum$sizes[[group]]
  n_out <- n - n_in
  pairs <- n_in * n_out
  wins <- stratum$rank_sum[, group] - n_in * (n_in + 1) / 2
  outside <- function(sums) rowSums(sums[, -group, drop = FALSE])
  total_in <- stratum$total[, group]
  total_out <- outside(stratum$total)
  list(
    weight = 1 / (n + 1), pairs = pairs, shift = wins - pairs / 2, auc = wins / pairs,
    variance = pairs / 12 * pmax(n + 1 - stratum$ties / (n * (n - 1)), 0),
    pct_in = stratum$detected[, group] / n_in, pct_out = outside(stratum$detected) / n_out,
    mean_in = total_in / n_in, mean_out = total_out / n_out,
    # Seurat's pseudocount is added to a group's sum, not to its mean.
    padded_in = (total_in + 1) / n_in, padded_out = (total_out + 1) / n_out
  )
}

# Brings strata from different sections to the same groups, and to the features that any has.
align_strata <- function(strata, groups) {
  if (length(strata) == 0) {
    abort_cantons("No spot has both a label and values to test.", "no_domains")
  }
  features <- features_in_any(lapply(strata, `[[`, "features"))
  lapply(strata, function(stratum) {
    stratum <- add_zero_features(stratum, setdiff(features, stratum$features))
    index_stratum(stratum, match(features, stratum$features), groups)
  })
}

# A feature that a stratum lacks is zero in all its spots, which then tie.
add_zero_features <- function(stratum, features) {
  n <- sum(stratum$sizes)
  ones <- rep(1, length(features))
  sums <- outer(ones, unname(stratum$sizes))
  zeros <- list(
    rank_sum = sums * (n + 1) / 2, detected = 0 * sums, total = 0 * sums, features = features,
    ties = ones * (n^3 - n)
  )
  stack_strata(stratum, zeros)
}

# A group that the stratum lacks gets zeros.
index_stratum <- function(stratum, rows, groups) {
  columns <- match(groups, names(stratum$sizes), nomatch = length(stratum$sizes) + 1)
  stratum[stratum_matrices] <- lapply(stratum[stratum_matrices], function(sums) {
    unname(cbind(sums, 0)[rows, columns, drop = FALSE])
  })
  stratum[stratum_vectors] <- lapply(stratum[stratum_vectors], `[`, rows)
  stratum$sizes <- stats::setNames(c(stratum$sizes, 0)[columns], groups)
  stratum
}

stack_strata <- function(above, below) {
  above[stratum_matrices] <- Map(rbind, above[stratum_matrices], below[stratum_matrices])
  above[stratum_vectors] <- Map(c, above[stratum_vectors], below[stratum_vectors])
  above
}

# A stratum says nothing about a group that it lacks, or that fills it.
informative_strata <- function(strata, group) {
  Filter(function(stratum) stratum$sizes[[group]] %in% seq_len(sum(stratum$sizes) - 1), strata)
}
