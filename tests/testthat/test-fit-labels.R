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
