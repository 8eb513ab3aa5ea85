# The Wilcoxon test from per-group sums. A `stratum` is the result of rank_sums() for spots that
# were ranked together, with `features`, and `sizes`, the number of spots in each group.
stratum_matrices <- c("rank_sum", "detected", "total")
stratum_vectors <- c("features", "ties")

pool <- function(items, field) Reduce(`+`, lapply(items, `[[`, field))

# Tests one group against the others. Strata are joined by van Elteren's test, which weights each
# by 1 / (n + 1). With a single stratum, everything here is the ordinary test.
test_group <- function(strata, group, signed) {
  contrasts <- lapply(strata, contrast_stratum, group)
  pooled <- function(field) pool(contrasts, field)
  pairs <- pooled("pairs")
  shift <- pooled("wins") - pairs / 2
  continuity <- min(vapply(contrasts, `[[`, numeric(1), "weight")) / 2
  deviation <- sqrt(pooled("variance"))
  z <- ifelse(deviation > 0, pmax(abs(shift) - continuity, 0) / deviation, 0)
  mean_in <- pooled("mean_in") / pairs
  mean_out <- pooled("mean_out") / pairs
  list(
    log2_fc = if (signed) {
      mean_in - mean_out
    } else {
      # Seurat adds one to a group's sum, not to its mean.
      log2(mean_in + pooled("unit_in") / pairs) - log2(mean_out + pooled("unit_out") / pairs)
    },
    pct_in = pooled("pct_in") / pairs,
    pct_out = pooled("pct_out") / pairs,
    auc = pooled("wins") / pairs,
    p_value = 2 * stats::pnorm(-z)
  )
}

# Each field is weighted, so that fields add up over strata. Means and shares take the weights of
# the test, which makes them comparisons within strata too.
contrast_stratum <- function(stratum, group) {
  n <- sum(stratum$sizes)
  n_in <- stratum$sizes[[group]]
  n_out <- n - n_in
  weight <- 1 / (n + 1)
  pairs <- weight * n_in * n_out
  inside <- function(sums) pairs * sums[, group] / n_in
  outside <- function(sums) pairs * rowSums(sums[, -group, drop = FALSE]) / n_out
  list(
    weight = weight,
    pairs = pairs,
    wins = weight * (stratum$rank_sum[, group] - n_in * (n_in + 1) / 2),
    variance = weight * pairs / 12 * pmax(n + 1 - stratum$ties / (n * (n - 1)), 0),
    mean_in = inside(stratum$total), mean_out = outside(stratum$total),
    pct_in = inside(stratum$detected), pct_out = outside(stratum$detected),
    unit_in = pairs / n_in, unit_out = pairs / n_out
  )
}

# Brings strata from different sections to the same groups, and to the features that they share.
align_strata <- function(strata, groups) {
  if (length(strata) == 0) {
    abort_cantons("No spot has both a label and values to test.", "no_domains")
  }
  features <- features_in_all(lapply(strata, `[[`, "features"))
  lapply(strata, function(stratum) {
    index_stratum(stratum, match(features, stratum$features), groups)
  })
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
