# Each gene's trend over bins of spots, summed section by section and tested across sections.
#
# Everything is linear in the values, so it follows from their sums by bin. A spot's weight is its
# depth for counts, and otherwise one.

gradient_tuning <- list(
  # Enough to follow a curve with three bends, each with at least `bin_spots`.
  bins = 20,
  bin_spots = 10,
  # The share of the error rate that each shape may spend, the straight one first.
  shape_weights = c(4, 2, 1, 1),
  # A drawn curve has this many degrees of freedom, which can follow a step at a border.
  curve_freedom = 5,
  # Fewer spots make no replicate, and fewer counts no normal statistic.
  section_spots = 20,
  gene_counts = 10,
  # Genes are compared with one another only among this many.
  many_genes = 20,
  # They lend a gene at most these degrees of freedom: with two sections, their own variances are
  # too uncertain to be worth more.
  lent_freedom = 8,
  # Typical genes have this many counts, and are this share of those that do: most genes are taken
  # not to change. The choice settles in a few steps.
  typical_counts = 100,
  typical_share = 0.6,
  typical_steps = 4
)

# For one input: the `total` of each gene, its genes x bins `excess` over each section's own mean,
# the bins' `weights`, and for each section the `slopes` of the shapes and their `precision`. A lone
# section, which comes with the `centres` of its tiles, also gets `p_values`.
sum_trends <- function(input, settings) {
  cell <- as.integer(levels(input$domain))[input$domain] - 1L
  spots <- which(!is.na(cell))
  if (length(spots) == 0) {
    return(NULL)
  }
  values <- inspect_values(input, settings$values, settings$threads)
  n_bins <- nrow(settings$shapes)
  measure <- function(spots) {
    own <- list(
      modality = subset_modality(input$modality, spots), weights = values$divisor[spots],
      bin = cell[spots] %% n_bins + 1L, tile = cell[spots] %/% n_bins + 1L
    )
    section_trends(own, values$kind == "counts", settings)
  }
  # Each section is added as it is read, since there may be hundreds.
  trends <- NULL
  sections <- split(spots, input$sample[spots], drop = TRUE)
  for (section in names(sections)) {
    own <- c(measure(sections[[section]]), list(sections = section))
    trends <- if (is.null(trends)) own else join_trends(list(trends, own))
  }
  symbols <- read_symbols(input$source, input$modality, settings$symbols)
  c(trends, list(kind = values$kind, symbols = symbols))
}

section_trends <- function(spots, are_counts, settings) {
  n_bins <- nrow(settings$shapes)
  sums <- sum_by_group(spots$modality, spots$bin, n_bins, settings$threads)
  weigh_bins <- \() as.vector(Matrix::crossprod(indicator_matrix(spots$bin, n_bins), spots$weights))
  if (are_counts) {
    spots$weights <- spots$weights * typical_rates(sums, weigh_bins(), settings$shapes)[spots$bin]
  }
  weights <- weigh_bins()
  mean <- rowSums(sums) / sum(weights)
  excess <- sums - outer(mean, weights)
  shapes <- sweep(settings$shapes, 2, colSums(weights * settings$shapes) / sum(weights))
  scores <- excess %*% shapes
  squares <- colSums(weights * shapes^2)
  # As a fold change, a trend does not depend on a section's batch effect.
  slopes <- sweep(scores, 2, reciprocal(squares), `*`) * if (are_counts) reciprocal(mean) else 1
  list(
    total = rowSums(sums), excess = excess, weights = weights, slopes = list(slopes),
    precision = list(squares),
    p_values = if (!is.null(settings$centres)) {
      spatial_p_values(scores, squares, sum_tiles(spots, shapes, settings))
    }
  )
}

# For each bin, the rate of the genes that agree most in their trends, over their rate in the whole
# section. A median in each bin would lean towards the genes that change, if most change one way.
typical_rates <- function(sums, weights, shapes) {
  detected <- sums[rowSums(sums) >= gradient_tuning$typical_counts, , drop = FALSE]
  if (nrow(detected) < gradient_tuning$many_genes) {
    return(rep(1, length(weights)))
  }
  profiles <- proportions(detected, 1)
  trends <- t(profiles %*% shapes)
  centre <- apply(trends, 1, stats::median)
  for (step in seq_len(gradient_tuning$typical_steps)) {
    distances <- colSums((trends - centre)^2)
    typical <- distances <= stats::quantile(distances, gradient_tuning$typical_share)
    centre <- rowMeans(trends[, typical, drop = FALSE])
  }
  rates <- colMeans(profiles[typical, , drop = FALSE]) * reciprocal(proportions(weights))
  replace(rates, rates == 0, 1)
}

sum_tiles <- function(spots, shapes, settings) {
  n_tiles <- nrow(settings$centres)
  weights <- as.matrix(Matrix::sparseMatrix(
    spots$tile, spots$bin,
    x = spots$weights, dims = c(n_tiles, nrow(shapes))
  ))
  sums <- sum_by_group(spots$modality, spots$tile, n_tiles, settings$threads)
  used <- rowSums(weights) > 0
  list(
    centres = settings$centres[used, , drop = FALSE], weights = rowSums(weights)[used],
    sums = sums[, used, drop = FALSE], shapes = weights[used, , drop = FALSE] %*% shapes
  )
}

join_trends <- function(parts) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  genes <- features_in_all(lapply(parts, \(part) names(part$total)))
  shared <- \(rows) if (identical(rownames(rows), genes)) rows else rows[genes, , drop = FALSE]
  gather <- \(field) do.call(c, lapply(unname(parts), `[[`, field))
  list(
    total = Reduce(`+`, lapply(parts, \(part) part$total[genes])),
    excess = Reduce(`+`, lapply(parts, \(part) shared(part$excess))),
    weights = sum_field(parts, "weights"), slopes = lapply(gather("slopes"), shared),
    precision = gather("precision"), sections = gather("sections")
  )
}

# Tested genes x shapes: t-tests of the mean slope over sections.
replicate_p_values <- function(trends, tested, are_counts) {
  test_shape <- function(shape) {
    precision <- vapply(trends$precision, `[[`, numeric(1), shape)
    slopes <- do.call(rbind, lapply(trends$slopes, \(slopes) slopes[tested, shape]))
    # A replicate may span several of a cohort's elements.
    slopes <- rowsum(precision * slopes, trends$sections)
    precision <- c(rowsum(precision, trends$sections))
    informative <- precision > 1e-9 * max(precision)
    slopes <- slopes[informative, , drop = FALSE] / precision[informative]
    # Sections count alike, unless one is smaller or spans less than the typical one.
    weights <- pmin(precision[informative] / stats::median(precision[informative]), 1)
    moderated_p_values(slopes, weights, if (are_counts) log(trends$total[tested]))
  }
  do.call(cbind, lapply(seq_along(trends$precision[[1]]), test_shape))
}

# `slopes` is replicates x genes. Genes of like `abundance` lend each other their variances.
moderated_p_values <- function(slopes, weights, abundance) {
  freedom <- nrow(slopes) - 1
  mean <- colSums(weights * slopes) / sum(weights)
  variance <- colSums(weights * sweep(slopes, 2, mean)^2) / freedom
  varies <- which(variance > 1e-12 * mean^2)
  freedom <- rep(freedom, length(mean))
  if (length(varies) >= gradient_tuning$many_genes) {
    squeezed <- limma::squeezeVar(variance[varies], freedom[[1]], abundance[varies], robust = TRUE)
    lent <- pmin(squeezed$df.prior, gradient_tuning$lent_freedom)
    squares <- freedom[varies] * variance[varies] + lent * squeezed$var.prior
    freedom[varies] <- freedom[varies] + lent
    variance[varies] <- squares / freedom[varies]
  }
  2 * stats::pt(-abs(mean) / sqrt(variance / sum(weights)), replace(freedom, freedom == 0, NA))
}
