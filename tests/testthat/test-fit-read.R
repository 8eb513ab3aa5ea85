tissue <- small_tissue(n_sections = 2)

test_that("get_fit() gives the latest fit, or the one named", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    expect_error(get_fit(object), "find_domains", class = "cantons_error_no_fit")
    object <- quick_fit(quick_fit(quick_fit(object, name = "one"), 2, name = "two"), name = "one")
    expect_identical(get_fit(object)$params$name, "one")
    expect_identical(nlevels(get_fit(object, "two")$domain), 2L)
    expect_error(get_fit(object, "tow"), '"two"', class = "cantons_error_unknown_name")
  }
  expect_error(get_fit(tissue$counts), "`x`", class = "cantons_error_argument")
})

test_that("a fit from a newer version is refused", {
  fit <- quick_fit(tissue$counts, coords = tissue$coords)
  expect_identical(get_fit(fit), fit)
  fit$format_version <- format_version + 1L
  expect_error(get_fit(fit), "newer", class = "cantons_error_format_version")
  expect_error(get_fit(write_fit(as_spe(tissue), fit)), class = "cantons_error_format_version")
})

test_that("results follow a subset and a renaming of the domains", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object <- quick_fit(object)
    fit <- get_fit(object)
    object$graphpca_domain <- c("c", "b", "a")[fit$domain]
    part <- quietly(object[, 300:400])
    result <- read_result(part)
    expect_identical(as.character(result$domain), c("c", "b", "a")[fit$domain[300:400]])
    expect_equal(result$embedding, fit$embedding[300:400, ], ignore_attr = TRUE)
    positions <- result_positions(part, result)
    expect_equal(positions$coords, tissue$coords[300:400, ], ignore_attr = TRUE)
    expect_identical(levels(positions$sample), "section2")
  }
})

test_that("results survive a merge, which drops the fit", {
  object <- quick_fit(as_seurat(small_tissue()), 11)
  merged <- suppressWarnings(suppressMessages(merge(object, object, merge.dr = TRUE)))
  result <- read_result(merged)
  expect_identical(result$domain, rep(get_fit(object)$domain, 2))
  expect_identical(nrow(result$embedding), 480L)
  expect_identical(nlevels(result_positions(merged, result)$sample), 2L)
  expect_error(get_fit(merged), "Merging", class = "cantons_error_no_fit")
  expect_length(get_fit(quick_fit(merged))$domain, 480)
})

test_that("positions that were passed as values are found again, whatever the spots' names", {
  moved <- unname(tissue$coords) * 2
  slide <- factor(rep(c("top", "bottom"), c(100, 380)))
  fit <- \(object) quick_fit(object, coords = moved, sample = slide)
  repeated <- as_spe(tissue)
  colnames(repeated) <- rep(1:240, 2)
  renamed <- SeuratObject::RenameCells(fit(as_seurat(tissue)), add.cell.id = "new")
  for (object in list(fit(as_seurat(tissue)), renamed, fit(repeated))) {
    part <- quietly(object[, 90:300])
    positions <- result_positions(part, read_result(part))
    expect_equal(positions$coords, moved[90:300, ], ignore_attr = TRUE)
    expect_identical(positions$sample, slide[90:300])
  }
})

test_that("the object's own positions are followed when they move", {
  object <- quick_fit(as_spe(tissue))
  SpatialExperiment::spatialCoords(object) <- -tissue$coords
  positions <- result_positions(object, read_result(object))
  expect_equal(positions$coords, -tissue$coords, ignore_attr = TRUE)
})

test_that("cbind() keeps a fit only if it is behind all of the parts", {
  object <- quick_fit(as_spe(tissue))
  join <- \(a, b) SingleCellExperiment::cbind(a[, 1:240], b[, 241:480])
  expect_identical(get_fit(join(object, object)), get_fit(object))
  mixed <- join(object, quick_fit(object, 2))
  expect_error(get_fit(mixed), class = "cantons_error_no_fit")
  expect_identical(get_fit(quick_fit(mixed))$domain, get_fit(object)$domain)
})

test_that("sections given by `sample` outlive a merge, and predict() finds them", {
  slide <- factor(rep(c("bottom", "top"), c(100, 380)))
  for (object in list(as_spe(tissue), as_seurat(tissue))) {
    expect_null(container_columns(quick_fit(object))$graphpca_sample)
    object <- quick_fit(object, sample = slide)
    expect_identical(get_fit(predict(get_fit(object), object))$sample, slide)
  }
  merged <- suppressWarnings(merge(quietly(object[, 1:240]), quietly(object[, 241:480])))
  expect_identical(result_positions(merged, read_result(merged))$sample, slide)
  expect_identical(levels(summarize_domains(merged)$shares$sample), levels(slide))
})
