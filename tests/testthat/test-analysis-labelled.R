# Two sections as a list of objects, and as a cohort of the same objects on disk.
local_sections <- function(env = parent.frame()) {
  tissue <- simulate_tissue(150, 30, 3, n_sections = 2, batch_effect = 0.3)
  whole <- as_spe(tissue)
  whole$layer <- tissue$domain
  whole$donor <- "only"
  objects <- lapply(split(seq_len(ncol(whole)), c("a", "b")[tissue$sample]), \(at) whole[, at])
  paths <- file.path(withr::local_tempdir(.local_envir = env), c("a.rds", "b.rds"))
  Map(saveRDS, objects, paths)
  list(objects = objects, cohort = cohort(paths), layer = tissue$domain)
}

test_that("a cohort gives the markers of its sections in memory", {
  need_package("future")
  sections <- local_sections()
  expected <- domain_markers(sections$objects, group = "layer", within_sections = TRUE)
  expect_equal(domain_markers(sections$cohort, group = "layer"), expected)
  expect_equal(domain_markers(sections$cohort, group = sections$layer), expected)
  expect_error(domain_markers(sections$cohort, group = 1:7), class = "cantons_error_mismatch")
  expect_error(domain_markers(sections$cohort, within_sections = FALSE), "within_sections")
  expect_error(domain_markers(sections$cohort, denoise = "pseudo"), "add_domains")
})

test_that("a cohort goes beside its fit", {
  need_package("future")
  sections <- local_sections()
  fit <- fit_quickly(sections$cohort)
  expected <- domain_markers(sections$objects, group = fit$domain, within_sections = TRUE)
  expect_equal(domain_markers(fit, data = sections$cohort), expected)
  expect_equal(domain_markers(sections$cohort, fit), expected)
  expect_equal(
    summarize_domains(fit, data = sections$cohort),
    summarize_domains(sections$objects, group = fit$domain)
  )
  other <- cohort(rev(sections$cohort$sections))
  expect_error(domain_markers(fit, data = other), class = "cantons_error_mismatch")
})

test_that("a cohort's sections may differ in their genes and domains", {
  need_package("future")
  objects <- local_sections()$objects
  objects$b <- objects$b[30:3, objects$b$layer != 1]
  objects$b$layer <- droplevels(objects$b$layer)
  sections <- cohort(objects, identity)
  markers <- domain_markers(sections, group = "layer", min_pct = 0, min_logfc = 0)
  expect_setequal(markers$gene, rownames(objects$a))
  alone <- domain_markers(objects$a, group = "layer", domain = 1, min_pct = 0, min_logfc = 0)
  first <- markers[markers$domain == 1, ]
  expect_equal(first$p_value, alone$p_value[match(first$gene, alone$gene)])
  expect_equal(
    summarize_domains(sections, group = "layer"),
    summarize_domains(objects, group = "layer")
  )
})

test_that("a unit of replication may span a cohort's sections", {
  need_package("future")
  sections <- local_sections()
  bulk <- summarize_domains(sections$cohort, by = "donor", group = "layer")
  expect_equal(bulk, summarize_domains(sections$objects, by = "donor", group = "layer"))
  expect_equal(bulk$shares$n_spots, tabulate(sections$layer))
})
