# Two slides with the same barcodes, at the same positions.
slide <- small_tissue()
other <- small_tissue(seed = 2)
fit <- quick_fit(slide$counts, coords = slide$coords)

test_that("another slide with the same barcodes is refused", {
  for (object in list(as_seurat(other), as_spe(other), as_spe(other)[, 1:100])) {
    expect_cantons_error(add_domains(object, fit), "mismatch", "another slide")
    expect_cantons_error(add_domains(object, fit, section = 1), "mismatch")
    expect_cantons_error(domain_markers(fit, data = object), "mismatch", "`data`")
  }
  expect_cantons_error(denoise(fit, data = other$counts), "mismatch")
  reordered <- `colnames<-`(slide$counts[, 240:1], NULL)
  expect_cantons_error(summarize_domains(fit, data = reordered), "mismatch")
})

test_that("a cohort's sections are told apart by their counts", {
  need_package("future")
  both <- quick_fit(cohort(list(a = slide, b = other), as_spe))
  expect_identical(levels(get_fit(add_domains(as_spe(other), both))$sample), "b")
  swapped <- cohort(list(a = other, b = slide), as_spe)
  expect_cantons_error(domain_markers(both, data = swapped), "mismatch")
})

test_that("the fit's own slide is accepted when filtered, normalised or moved", {
  for (data in list(slide$counts[-(1:4), ], slide$counts[1:3, ], log_normalized(slide$counts))) {
    expect_s3_class(suppressMessages(domain_markers(fit, data = data)), "cantons_markers")
  }
  moved <- as_spe(replace(slide, "coords", list(3 * slide$coords + 7)))
  expect_identical(add_domains(moved, fit)$graphpca_domain, fit$domain)
})

test_that("where counts can't tell, positions do", {
  given <- quick_fit(log_normalized(slide$counts), coords = slide$coords, normalize = "none")
  expect_identical(add_domains(as_spe(slide), given)$graphpca_domain, given$domain)
  slide$coords[] <- slide$coords[shuffled(240), ]
  expect_cantons_error(add_domains(as_spe(slide), given), "mismatch", "positions")
})
