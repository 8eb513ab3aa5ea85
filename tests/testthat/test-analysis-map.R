# The six analyses of architecture on one input. `given` says how it names what they need.
describe_architecture <- function(x, given, ...) {
  placed <- \(analysis, ...) analysis(x, ..., group = given$group, coords = given$coords)
  distance <- placed(border_distance, 1, ...)
  list(
    patches = placed(domain_patches, ...)$patches, contacts = placed(domain_contacts, ...),
    distance = as.double(distance),
    composition = domain_composition(x, given$cell_type, group = given$group, ...),
    gradient = gradient_genes(x, distance, coords = given$coords, ...),
    comparison = compare_domains(x, given$condition, group = given$group, ...)
  )
}

test_that("every container, a fit with its data and a cohort give the same", {
  need_package("edgeR", "future")
  tissue <- small_tissue(n_sections = 4, resolution = "cell", layout = "blobs")
  tissue$condition <- c("a", "b", "a", "b")[tissue$sample]
  given <- c(tissue[c("coords", "cell_type", "condition")], list(group = tissue$domain))
  expected <- describe_architecture(tissue$counts, given, sample = tissue$sample)

  columns <- list(group = "domain", cell_type = "cell_type", condition = "condition")
  spe <- as_spe(tissue)
  seurat <- as_seurat(tissue)
  spe$condition <- seurat$condition <- tissue$condition
  parts <- lapply(split(seq_len(ncol(spe)), tissue$sample), \(spots) spe[, spots])
  sections <- cohort(parts, load = identity)
  for (x in list(spe, seurat, parts, sections)) {
    expect_equal(describe_architecture(x, columns), expected, tolerance = 1e-6)
  }
  fit <- get_fit(fit_quickly(spe))
  expect_equal(describe_architecture(fit, columns, data = spe[, shuffled(960)]), expected)
  fit <- fit_quickly(sections)
  expect_equal(describe_architecture(fit, columns, data = sections), expected)
  expect_equal(domain_patches(sections, fit), domain_patches(fit))
})

test_that("sections that were fitted apart, and another slide as `data`, are refused", {
  need_package("future")
  slides <- lapply(1:2, \(seed) as_spe(small_tissue(seed = seed, resolution = "cell")))
  fitted <- lapply(slides, fit_quickly)
  apart <- cohort(fitted, load = identity)
  expect_error(domain_contacts(apart), class = "cantons_error_separate_fits")
  expect_error(
    domain_composition(get_fit(fitted[[1]]), "cell_type", data = slides[[2]]), "names of the fit"
  )
})

test_that("a fit alone has geometry and shares, but no genes", {
  need_package("edgeR")
  tissue <- fitted_tissue(n_spots = 150, n_sections = 4)
  same <- on_labels(domain_contacts, tissue$coords, tissue$fit$domain, sample = tissue$sample)
  expect_equal(domain_contacts(tissue$fit), same)
  condition <- c("a", "b", "a", "b")[tissue$sample]
  expect_message(comparison <- compare_domains(tissue$fit, condition), "no counts")
  expect_equal(c(nrow(comparison$shares), nrow(comparison$genes)), c(3, 0))
  expect_error(gradient_genes(tissue$fit, tissue$coords[, 1]), class = "cantons_error_no_data")
})

test_that("order, units and threads change nothing", {
  coords <- lay_spots("scattered", 30)
  labels <- ceiling(distance_from(coords, c(9, 12)) / 7)
  distance <- as.double(on_labels(border_distance, coords, labels, 2, threads = 1))
  order <- shuffled(900)
  moved <- on_labels(border_distance, 1e6 - coords[order, ] / 1000, labels[order], 2, threads = 2)
  expect_equal(1000 * as.double(moved), distance[order], tolerance = 1e-3)
})

test_that("labels without positions, and positions without labels, are refused", {
  coords <- lay_spots("square", 5)
  labels <- rep(1, 25)
  unplaced <- replace(coords, 3, NA)
  expect_error(on_labels(domain_patches, unplaced, labels), class = "cantons_error_coords")
  expect_error(on_labels(domain_patches, coords, labels * NA), class = "cantons_error")
  expect_error(domain_contacts(matrix(1, 1, 25), group = labels), class = "cantons_error_coords")
  expect_error(on_labels(domain_contacts, lay_spots("square"), 1:3600), "limit")
})
