# Tests a trend within one section, against the chance that a gene's own spatial pattern lines up
# with it.
#
# The section is cut into tiles. What the trend leaves of a gene's tile means is modelled as noise
# plus a Gaussian process. Each candidate process gives the trend a variance, and so a p-value.
# These are averaged by the candidates' restricted likelihoods, which keeps the test honest about
# how little one section says of patterns as wide as itself.

spatial_null <- list(
  # More tiles cost their number cubed, and patterns finer than a tile count as noise anyway.
  n_tiles = 256,
  # The widths of patterns, as shares of the section's width.
  ranges = 2^seq(-4.5, 0.5, by = 0.5),
  # Rough patterns and smooth ones.
  kernels = list(\(distance) exp(-distance), \(distance) exp(-distance^2)),
  # A pattern's variance over that of the noise in a tile.
  strengths = 4^(-2:6),
  # The prior chance that a gene has no pattern at all.
  patternless = 0.25,
  # Real patterns, such as one blob, line up with a trend more often than Gaussian ones do. With
  # this factor on their variance, inst/benchmarks/calibration.R meets its target.
  safety = 2,
  # A candidate that is less likely than this is left out of the average.
  negligible = 1e-6
)

# A tile for each spot. Tiles are compact, and hold equal numbers of spots.
equal_tiles <- function(coords, n_tiles = min(spatial_null$n_tiles, nrow(coords))) {
  widths <- apply(coords, 2, stats::sd)
  axes <- order(widths, decreasing = TRUE)
  # The side of a square tile. An axis that is thinner than that is not cut.
  side <- max((cumprod(widths[axes]) / n_tiles)^(1 / seq_along(axes)), .Machine$double.xmin)
  tile <- rep(1L, nrow(coords))
  for (axis in axes) {
    cuts <- max(round(widths[[axis]] / side), 1)
    sorted <- order(tile, coords[, axis], rowSums(coords))
    sizes <- tabulate(tile)
    part <- ceiling(sequence(sizes) / rep(sizes, sizes) * cuts)
    tile[sorted] <- as.integer((tile[sorted] - 1) * cuts + part)
  }
  drop_levels(new_factor(tile, as.character(seq_len(max(tile)))))
}

# Genes x shapes p-values for `scores`, each the sum over spots of a gene's values times a shape.
# `tiles` holds the `centres` and `weights` of the tiles, the genes x tiles `sums` of values, and
# the tiles x shapes weighted sums of the `shapes`. `squares` is each shape's sum of squares.
spatial_p_values <- function(scores, squares, tiles) {
  root <- sqrt(tiles$weights)
  fitted <- qr(cbind(root, tiles$shapes / root))
  contrasts <- qr.Q(fitted, complete = TRUE)[, -seq_len(fitted$rank), drop = FALSE]
  patterns <- candidate_patterns(tiles, squares, contrasts)
  genes <- seq_len(nrow(scores))
  # In batches, as each gene has a row of every candidate.
  p_values <- lapply(split(genes, genes %/% 2000), function(batch) {
    residuals <- tiles$sums[batch, , drop = FALSE] %*% (contrasts / root)
    average_over_patterns(scores[batch, , drop = FALSE], residuals, patterns)
  })
  do.call(rbind, unname(p_values))
}

# For each kernel and range: the `axes` along which the residuals are independent, and for each
# strength their `variances`, its `prior`, and the variances of the `scores`.
candidate_patterns <- function(tiles, squares, contrasts) {
  distances <- as.matrix(stats::dist(tiles$centres))
  distances <- distances / max(distances, .Machine$double.xmin)
  neighbour <- stats::median(apply(distances, 1, \(from) sort(from)[[2]]))
  scaled <- contrasts * sqrt(tiles$weights / mean(tiles$weights))
  within_tiles <- squares - colSums(tiles$shapes^2 / tiles$weights)
  strengths <- c(0, spatial_null$strengths)
  prior <- c(spatial_null$patternless, rep(1 - spatial_null$patternless, length(strengths) - 1))
  prior[-1] <- prior[-1] / (length(strengths) - 1)

  pattern <- function(kernel, range) {
    correlation <- kernel(distances / range)
    spectrum <- eigen(crossprod(scaled, correlation %*% scaled), symmetric = TRUE)
    between <- colSums(tiles$shapes * (correlation %*% tiles$shapes)) / mean(tiles$weights)
    # Inside a tile, a pattern is taken to vary as much as it does from one tile to the next.
    spread <- spatial_null$safety * between + (1 - kernel(neighbour / range)) * within_tiles
    list(
      axes = spectrum$vectors, variances = 1 + outer(pmax(spectrum$values, 0), strengths),
      prior = prior, scores = outer(strengths, spread) + rep(squares, each = length(strengths))
    )
  }
  ranges <- spatial_null$ranges
  Map(pattern, rep(spatial_null$kernels, each = length(ranges)), ranges)
}

average_over_patterns <- function(scores, residuals, patterns) {
  freedom <- ncol(residuals)
  gather <- \(join, part) do.call(join, lapply(patterns, part))
  # Genes x candidates: the variance of the noise, and the posterior with that integrated out.
  noise <- gather(cbind, \(one) (residuals %*% one$axes)^2 %*% (1 / one$variances)) / freedom
  noise <- pmax(noise, .Machine$double.xmin)
  log_prior <- gather(c, \(one) log(one$prior) - colSums(log(one$variances)) / 2)
  log_posterior <- rep(log_prior, each = nrow(noise)) - freedom / 2 * log(noise)
  posterior <- proportions(exp(log_posterior - apply(log_posterior, 1, max)), 1)

  likely <- which(posterior > spatial_null$negligible, arr.ind = TRUE)
  variances <- noise[likely] * gather(rbind, \(one) one$scores)[likely[, 2], , drop = FALSE]
  p_values <- 2 * stats::pt(-abs(scores[likely[, 1], , drop = FALSE]) / sqrt(variances), freedom)
  unname(rowsum(posterior[likely] * p_values, likely[, 1]))
}
