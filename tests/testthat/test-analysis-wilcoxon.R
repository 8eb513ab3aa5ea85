# Van Elteren's test, written plainly for one feature.
stratified_test <- function(values, inside, section) {
  parts <- vapply(split(seq_along(values), section), function(spots) {
    ranks <- rank(values[spots])
    n <- length(spots)
    n_in <- sum(inside[spots])
    c(
      shift = (sum(ranks[inside[spots]]) - n_in * mean(ranks)) / (n + 1),
      variance = n_in * (n - n_in) / n * var(ranks) / (n + 1)^2,
      weight = 1 / (n + 1)
    )
  }, numeric(3))
  shift <- max(abs(sum(parts["shift", ])) - min(parts["weight", ]) / 2, 0)
  2 * pnorm(-shift / sqrt(sum(parts["variance", ])))
}

test_that("p-values and areas equal wilcox.test()'s, with ties and signs", {
  withr::local_seed(1)
  values <- matrix(round(rnorm(5 * 90), 1), 5, dimnames = list(letters[1:5], NULL))
  group <- rep(c("p", "q", "r"), c(20, 30, 40))
  markers <- domain_markers(values, group = group, min_pct = 0, min_logfc = 0, values = "signed")
  expect_equal(nrow(markers), 15)
  for (row in seq_len(nrow(markers))) {
    feature <- values[markers$gene[[row]], ]
    inside <- group == markers$domain[[row]]
    test <- wilcox.test(feature[inside], feature[!inside], exact = FALSE)
    expect_equal(markers$p_value[[row]], test$p.value)
    expect_equal(markers$auc[[row]], unname(test$statistic) / sum(inside) / sum(!inside))
    expect_equal(markers$log2_fc[[row]], mean(feature[inside]) - mean(feature[!inside]))
  }
})

test_that("sections are joined by van Elteren's test", {
  tissue <- simulate_tissue(n_spots = 90, n_genes = 12, n_domains = 3, n_sections = 3)
  section <- replace(tissue$sample, 1:40, levels(tissue$sample)[[2]])
  markers <- domain_markers(
    tissue$counts,
    group = tissue$domain, sample = section, domain = 2, min_pct = 0, min_logfc = 0
  )
  shares <- proportions(as.matrix(tissue$counts), 2)
  expected <- apply(shares[markers$gene, ], 1, stratified_test, tissue$domain == 2, section)
  expect_equal(log(markers$p_value), log(unname(expected)))
})

test_that("a constant feature has a p-value of one", {
  values <- rbind(flat = rep(2, 12), step = rep(0:1, each = 6))
  markers <- domain_markers(values, group = rep(1:2, each = 6), min_logfc = 0, values = "signed")
  expect_equal(markers$p_value[markers$gene == "flat"], c(1, 1))
  expect_equal(markers$auc[markers$gene == "flat"], c(0.5, 0.5))
})
