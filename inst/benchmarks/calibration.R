# How often gradient_genes() and compare_domains() call a null gene significant, beside their power.

n_cells <- 2500
n_genes <- 200
planted <- paste0("gene", 1:10)

rates <- function(tests, is_planted) {
  c(
    null_below_0.05 = mean(tests$p_value[!is_planted] < 0.05),
    power = mean(tests$p_value[is_planted] < 0.05),
    power_adjusted = mean(tests$p_adjusted[is_planted] < 0.05)
  )
}

# Genes x spots, on a section that is 50 spacings wide.
own_patterns <- function(pattern, coords) {
  blob <- \() 3 * exp(-(distance_from(coords, stats::runif(2, 0, 50)) / 8)^2)
  switch(pattern,
    none = matrix(0, n_genes, nrow(coords)),
    "fine field" = smooth_fields(coords, n_genes, width = 2.5),
    "medium field" = smooth_fields(coords, n_genes, width = 7),
    "broad field" = smooth_fields(coords, n_genes, width = 20),
    "one blob" = t(replicate(n_genes, blob())),
    stripes = smooth_fields(coords, n_genes, width = 10, n_waves = 1)
  )
}

# Every gene has a pattern of its own. The planted ones also fall threefold away from the border.
gradient_section <- function(border, pattern) {
  coords <- matrix(stats::runif(2 * n_cells, 0, 50), ncol = 2)
  along <- switch(border,
    straight = coords[, 1] - 15,
    "one nest" = distance_from(coords, c(25, 25)) - 12,
    "16 nests" = distance_from(coords %% 12.5, c(6.25, 6.25)) - 3.5
  )
  log_rates <- 0.4 * own_patterns(pattern, coords)
  fall <- log(3) * stats::plogis(-4 * along / stats::sd(along))
  log_rates[seq_along(planted), ] <- sweep(log_rates[seq_along(planted), ], 2, fall, `+`)
  list(counts = poisson_counts(log_rates), coords = coords, along = along)
}

gradient_rates <- function(sections, border, pattern) {
  parts <- replicate(sections, gradient_section(border, pattern), simplify = FALSE)
  stack <- \(field, bind) do.call(bind, lapply(parts, `[[`, field))
  counts <- stack("counts", cbind)
  along <- stack("along", c)
  coords <- stack("coords", rbind)
  genes <- gradient_genes(counts, along, coords = coords, sample = gl(sections, n_cells))
  # A correlation test that takes the spots as independent.
  r <- stats::cor(t(counts[-seq_along(planted), ]), along)
  naive <- mean(abs(r) * sqrt(length(along)) > stats::qnorm(0.975))
  c(rates(genes, genes$gene %in% planted), null_if_spots_independent = naive)
}

averaged <- function(fun, repeats) {
  function(...) rowMeans(sapply(seq_len(sized(repeats, 1)), \(run) fun(...)))
}

patterns <- c("none", "fine field", "medium field", "broad field", "one blob", "stripes")
gradients <- rbind(
  over(
    sections = 1, border = sized(c("16 nests", "one nest", "straight"), "one nest"),
    pattern = patterns, fun = averaged(gradient_rates, 4)
  ),
  over(
    sections = sized(c(2, 3, 6), 2), border = "straight",
    pattern = c("none", "medium field", "stripes"), fun = averaged(gradient_rates, 4)
  )
)
save_result(gradients, "calibration-gradient")

# Patients differ at random. In the run for power, domain 1 doubles its odds, and its planted genes.
comparison_rates <- function(design, per_condition) {
  condition <- rep(c("a", "b"), each = per_condition)
  people <- seq_along(condition)
  study <- switch(design,
    unpaired = list(condition, people),
    paired = list(condition, rep(seq_len(per_condition), 2)),
    "one pair" = list(condition, replace(people, length(people), 1)),
    "three sections each" = list(rep(condition, 3), rep(people, 3))
  )
  compare <- \(...) compare_patients(patient_cohort(study[[1]], study[[2]], ...))
  null <- replicate(sized(12, 1), compare(), simplify = FALSE)
  below <- \(table) mean(unlist(lapply(null, \(one) one[[table]]$p_value)) < 0.05)
  changed <- compare(shift = log(2), fold = 2)
  is_planted <- changed$genes$domain == 1 & changed$genes$gene %in% planted
  c(
    null_genes_below_0.05 = below("genes"), null_shares_below_0.05 = below("shares"),
    rates(changed$genes, is_planted)[-1], share_power = changed$shares$p_value[[1]] < 0.05
  )
}
comparisons <- over(
  design = c("unpaired", "paired", "one pair", "three sections each"),
  per_condition = sized(c(3, 8), 3), fun = averaged(comparison_rates, 8)
)
save_result(comparisons, "calibration-comparison")

by_pattern <- tapply(gradients$null_below_0.05, gradients$pattern, max)[patterns]
save_targets(
  "calibration",
  target(paste("gradient_genes(), worst null rate:", patterns), by_pattern, at_most = 0.08),
  target(
    paste("compare_domains(), worst null rate of", c("genes", "shares")),
    c(max(comparisons$null_genes_below_0.05), max(comparisons$null_shares_below_0.05)),
    at_most = 0.08
  )
)
