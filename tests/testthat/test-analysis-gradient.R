# 150 genes with smooth patterns of their own. The first rises, the second falls, and the third
# peaks at the borders of nine nests.
nested_section <- function(seed) {
  coords <- lay_spots("scattered", 36, seed)
  along <- sqrt(rowSums((coords %% 12 - 6)^2)) - 4
  log_rates <- withr::with_seed(seed, 0.4 * smooth_fields(coords, 150, width = 5))
  log_rates[1:3, ] <- log_rates[1:3, ] + rbind(along / 4, -along / 4, exp(-along^2))
  list(counts = withr::with_seed(-seed, poisson_counts(log_rates)), coords = coords, along = along)
}

null_rate <- function(genes) mean(genes$p_value[!genes$gene %in% paste0("gene", 1:3)] < 0.05)

test_that("one section finds trends and peaks, and not the genes' own patterns", {
  section <- nested_section(1)
  genes <- gradient_genes(section$counts, section$along, coords = section$coords)
  expect_named(genes, c("gene", "effect", "p_value", "p_adjusted"))
  expect_setequal(genes$gene[genes$p_adjusted < 0.01], paste0("gene", 1:3))
  # From the first bin to the last, `along` grows by about 6.5.
  effects <- genes$effect[match(c("gene1", "gene2"), genes$gene)]
  expect_equal(effects, c(1, -1) * 6.5 / 4 / log(2), tolerance = 0.2)
  expect_lt(null_rate(genes), 0.08)
  across <- gradient_genes(section$counts, section$coords[, 1], coords = section$coords)
  expect_lt(null_rate(across), 0.08)
})

test_that("a gradient of depth is no gradient of genes", {
  coords <- lay_spots("square", 30)
  along <- distance_from(coords %% 10, c(5, 5))
  counts <- withr::with_seed(1, poisson_counts(matrix(along / 2 - 4, 100, 900, byrow = TRUE)))
  expect_gt(min(gradient_genes(counts, along, coords = coords)$p_adjusted), 0.05)
})

test_that("many rising genes don't make the others fall", {
  need_package("limma")
  along <- rep(seq(0, 1, length.out = 1000), 5)
  counts <- withr::with_seed(1, poisson_counts(outer(rep(1:0, c(100, 300)), along)))
  genes <- gradient_genes(counts, along, sample = gl(5, 1000))
  rising <- genes$gene %in% paste0("gene", 1:100)
  expect_lt(max(genes$p_adjusted[rising]), 0.001)
  expect_lt(mean(genes$p_value[!rising] < 0.05), 0.08)
})

test_that("a trend must recur in several sections", {
  need_package("limma")
  sections <- lapply(1:4, nested_section)
  sections[[1]]$counts[4, ] <- 3 * sections[[1]]$counts[1, ]
  counts <- do.call(cbind, lapply(sections, `[[`, "counts"))
  along <- unlist(lapply(sections, `[[`, "along"))
  genes <- gradient_genes(counts, along, sample = gl(4, 36^2))
  expect_setequal(genes$gene[genes$p_adjusted < 0.05], paste0("gene", 1:3))
  expect_lt(null_rate(genes), 0.08)
  expect_error(gradient_genes(counts, gl(4, 36^2)), class = "cantons_error_argument")
  expect_error(gradient_genes(counts, rep(1:4, each = 36^2), sample = gl(4, 36^2)), "must vary")
})

test_that("with few genes and two values of `along`, the test is a paired t-test", {
  need_package("limma")
  values <- withr::with_seed(1, matrix(rnorm(3 * 200), 3, dimnames = list(letters[1:3], NULL)))
  along <- rep(0:1, 100)
  genes <- gradient_genes(values, along, sample = gl(5, 40), values = "signed")
  for (gene in letters[1:3]) {
    means <- tapply(values[gene, ], list(gl(5, 40), along), mean)
    reference <- t.test(means[, 2], means[, 1], paired = TRUE)
    expect_equal(genes$p_value[genes$gene == gene], reference$p.value, tolerance = 1e-5)
    expect_equal(genes$effect[genes$gene == gene], reference$estimate[[1]], tolerance = 1e-5)
  }
})

test_that("NA spots are left out, and empty genes get a p-value of one", {
  section <- nested_section(2)
  section$counts[5, ] <- 0
  near <- abs(section$along) < 2
  genes <- with(section, gradient_genes(counts, replace(along, !near, NA), coords = coords))
  alone <- with(section, gradient_genes(counts[, near], along[near], coords = coords[near, ]))
  expect_equal(genes, alone)
  expect_equal(unlist(genes[genes$gene == "gene5", -1], use.names = FALSE), c(0, 1, 1))
  expect_error(gradient_genes(section$counts, section$along), class = "cantons_error_coords")
  expect_error(gradient_genes(section$counts, section$along / 0), "infinite")
})

test_that("lines, stacks and piles of spots can be tested", {
  counts <- withr::with_seed(1, poisson_counts(matrix(1, 10, 200)))
  spot <- 1:200
  stack <- cbind(spot %% 7, spot %% 11, spot %/% 50)
  for (coords in list(cbind(x = spot, y = 0), stack, cbind(spot %% 2, 0))) {
    genes <- gradient_genes(counts, sin(1:200 / 9), coords = coords)
    expect_true(all(genes$p_adjusted > 0.01 & genes$p_value <= 1))
  }
})

test_that("epithelial genes fall and stromal ones rise out of a breast tumour", {
  idc <- read_section("xenium_idc")
  tumour <- c("DCIS", "Invasive Tumor")
  distance <- border_distance(idc$counts, tumour, group = idc$domain, coords = idc$coords)
  found <- subset(gradient_genes(idc$counts, distance, coords = idc$coords), p_adjusted < 0.05)
  expect_contains(found$gene[found$effect < 0], "EPCAM")
  expect_contains(found$gene[found$effect > 0], "LUM")
})
