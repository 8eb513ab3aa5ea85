test_that("named labels are matched by name", {
  domain <- c(a = 1, b = 1, c = 2, d = 2)
  expect_equal(score_domains(domain, c(c = "x", a = "y", e = "z", d = "x", b = "y"))$ari, 1)
  expect_error(score_domains(domain, c(a = 1, b = 1, c = 2, z = 2)), 'lacks "d"')
})

test_that("labels of the wrong length or type are refused", {
  expect_error(score_domains(1:4, 1:3), "truth", class = "cantons_error_mismatch")
  expect_error(score_domains(1:4, list(1, 2, 3, 4)), "truth", class = "cantons_error_argument")
})

test_that("an input without domains says what to do", {
  tissue <- simulate_tissue(100, 20, 2)
  embedded <- fit_quickly(tissue$counts, NULL, coords = tissue$coords)
  expect_error(plot_domains(embedded), "cluster_domains", class = "cantons_error_no_domains")
  expect_error(domain_markers(tissue$counts), class = "cantons_error_no_fit")
  expect_error(domain_markers(as_seurat(tissue)), "find_domains", class = "cantons_error_no_fit")
})

test_that("an unknown result suggests the nearest", {
  object <- fit_quickly(as_spe(simulate_tissue(100, 20, 3)))
  expect_error(domain_markers(object, "graphpac"), "graphpca", class = "cantons_error_unknown_name")
})

test_that("sections that were fitted one by one are never pooled", {
  need_package("future")
  halves <- split_sections(small_tissue(n_sections = 2))
  seurats <- lapply(halves, \(half) quick_fit(as_seurat(half)))
  spes <- lapply(halves, \(half) quick_fit(as_spe(half)))
  merged <- suppressWarnings(suppressMessages(merge(seurats[[1]], seurats[[2]], merge.dr = TRUE)))
  bound <- SingleCellExperiment::cbind(spes[[1]], spes[[2]])
  without_keys <- lapply(spes, \(spe) `[[<-`(spe, "graphpca_key", value = NULL))
  for (x in list(seurats, merged, bound, without_keys)) {
    for (use in list(domain_markers, summarize_domains, plot_domains, cluster_domains, denoise)) {
      expect_cantons_error(use(x), "separate_fits")
    }
    expect_s3_class(domain_markers(x, group = "graphpca_domain"), "cantons_markers")
  }
  expect_cantons_error(summarize_domains(cohort(spes, identity)), "separate_fits")
  expect_identical(sum(summarize_domains(bound[, 1:240])$shares$n_spots), 240L)

  predicted <- list(spes[[1]], predict(get_fit(spes[[1]]), as_seurat(halves[[2]])))
  together <- do.call(SingleCellExperiment::cbind, unname(quick_fit(spes)))
  for (x in list(predicted, together)) {
    expect_identical(sum(summarize_domains(x)$shares$n_spots), 480L)
  }
})

test_that("a later embedding does not hide the domains", {
  for (object in list(as_seurat(small_tissue()), as_spe(small_tissue()))) {
    object <- quick_fit(quick_fit(quick_fit(object, name = "a"), 2, name = "b"), NULL)
    expect_identical(plot_domains(object)$data$domain, unname(object$b_domain))
    expect_identical(nlevels(domain_markers(object)$domain), 2L)
    expect_identical(get_fit(object)$params$name, "graphpca")
  }
})

test_that("Latin-1 labels are read, marked or not", {
  tissue <- small_tissue()
  marked <- iconv("\u00e9pith\u00e9lium", "UTF-8", "latin1")
  for (label in c(marked, `Encoding<-`(marked, "unknown"))) {
    object <- as_spe(tissue)
    object$label <- c(label, "b", "c")[tissue$domain]
    expect_in("\u00e9pith\u00e9lium", domain_markers(object, group = "label")$domain)
    expect_in("\u00e9pith\u00e9lium", levels(tissue_of(object, sample = object$label)$sample))
  }
})
