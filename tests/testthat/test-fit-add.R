tissue <- small_tissue()

test_that("a fit from matrices is matched to an object by spot name", {
  fit <- quick_fit(tissue$counts[, 11:240], coords = tissue$coords)
  order <- shuffled(240)
  for (build in list(as_seurat, as_spe)) {
    object <- add_domains(build(take_spots(tissue, order)), fit, name = "mine")
    expect_identical(unname(object$mine_domain), fit$domain[match(order, 11:240)])
    expect_identical(rownames(get_fit(object)$embedding), colnames(object))
    part <- add_domains(build(take_spots(tissue, 21:30)), fit)
    expect_identical(unname(part$graphpca_domain), fit$domain[11:20])
  }
  expect_error(add_domains(as_spe(take_spots(tissue, 1:20)), fit), class = "cantons_error_section")
  expect_error(add_domains(tissue$counts, fit), "`x`", class = "cantons_error_argument")
  expect_error(add_domains(object, object), "`fit`", class = "cantons_error_argument")
})

test_that("sections with the same spot names are told apart by position, or by `section`", {
  need_package("future")
  moved <- \(by) as_spe(replace(tissue, "coords", list(tissue$coords + by)))
  objects <- list(a = moved(0), b = moved(0), c = moved(7))
  fit <- quick_fit(cohort(objects, identity))

  expect_identical(get_fit(add_domains(objects$c, fit))$coords, fit$coords[481:720, ])
  expect_error(add_domains(objects$b, fit), "several", class = "cantons_error_section")
  expect_error(add_domains(moved(1), fit), "no section", class = "cantons_error_section")
  expect_identical(levels(get_fit(add_domains(objects$b, fit, "b"))$sample), "b")
  expect_identical(add_domains(objects$b, fit, 2), add_domains(objects, fit)$b)
  expect_error(add_domains(objects$b, fit, 4), "section", class = "cantons_error_argument")
})
