tissue <- plain_tissue()
fit <- \(x, ...) quick_fit(x, coords = tissue$coords, ...)

test_that("a matrix on disk gives the domains in memory", {
  need_package("HDF5Array")
  for (sparse in c(TRUE, FALSE)) {
    if (!sparse) local_nothing_held()
    path <- withr::local_tempfile(fileext = ".h5")
    on_disk <- HDF5Array::writeHDF5Array(tissue$counts, path, "counts", as.sparse = sparse)
    for (fitter in mget(fitting_functions, inherits = TRUE)) {
      domains <- \(x) fitter(x, 3, coords = tissue$coords)$domain
      expect_identical(domains(on_disk), domains(tissue$counts))
    }
  }
})

test_that("a file is read once if it is small, and in one block if it is stored by feature", {
  need_package("HDF5Array")
  stored <- function(counts) {
    HDF5Array::writeTENxMatrix(counts, tempfile(tmpdir = folder), group = "counts")
  }
  folder <- withr::local_tempdir()
  by_spot <- stored(tissue$counts)
  by_feature <- DelayedArray::t(stored(Matrix::t(tissue$counts)))
  expect_identical(vapply(list(by_spot, by_feature), is_row_major, NA), c(FALSE, TRUE))
  expected <- fit(tissue$counts)$domain
  read <- extract_block
  local_mocked_bindings(block_columns = 80, extract_block = function(...) {
    blocks <<- blocks + 1
    read(...)
  })
  for (case in list(list(by_spot, 3), list(by_feature, 1))) {
    blocks <- 0
    expect_identical(fit(case[[1]])$domain, expected)
    # One more block estimates its size.
    expect_identical(blocks, case[[2]] + 1)
    bytes <- estimated_bytes(modalities_of(case[[1]])$modalities[[1]])
    expect_equal(bytes, entry_bytes * length(tissue$counts@x), tolerance = 0.1)
  }
  local_nothing_held()
  for (on_disk in list(by_spot, by_feature)) {
    expect_identical(fit(on_disk)$domain, expected)
    new <- predict(fit(tissue$counts, features = 40), on_disk, tissue$coords, batch = FALSE)
    expect_gt(ari(new$domain, expected), 0.9)
  }
})

test_that("blocks keep their values, whatever the type and the delayed operations", {
  need_package("HDF5Array")
  values <- matrix(c(0L, 2L, 0L, NA, 5L, 0L, 1L, 0L, 0L, 0L, 0L, 7L), 3)
  for (sparse in c(TRUE, FALSE)) {
    path <- withr::local_tempfile(fileext = ".h5")
    on_disk <- HDF5Array::writeHDF5Array(values, path, "counts", as.sparse = sparse)
    for (change in list(identity, log1p, \(x) x > 1, \(x) x + 1, \(x) x[3:1, ])) {
      expected <- change(values) + 0
      expect_equal(as.matrix(extract_block(change(on_disk), columns = 4:2)), expected[, 4:2])
      expect_equal(as.matrix(extract_block(change(on_disk), rows = 2:1)), expected[2:1, ])
    }
  }
})

test_that("a moved file gives a clear error", {
  need_package("HDF5Array")
  path <- withr::local_tempfile(fileext = ".h5")
  on_disk <- HDF5Array::writeHDF5Array(tissue$counts, path, "counts", with.dimnames = FALSE)
  object <- as_spe(tissue)
  SummarizedExperiment::assay(object, "counts", withDimnames = FALSE) <- on_disk
  unlink(path)
  expect_cantons_error(quick_fit(object), "read", "moved")
  expect_cantons_error(fit(on_disk), "read", "moved")
})

test_that("a moved file gives an error that names the sections of its matrix", {
  need_package("HDF5Array")
  paths <- c(left = withr::local_tempfile(), right = withr::local_tempfile())
  stored <- function(path, name) {
    object <- as_spe(tissue)
    object$sample_id <- name
    on_disk <- HDF5Array::writeHDF5Array(tissue$counts, path, "counts", with.dimnames = FALSE)
    SummarizedExperiment::assay(object, "counts", withDimnames = FALSE) <- on_disk
    object
  }
  objects <- Map(stored, paths, names(paths))
  joined <- SingleCellExperiment::cbind(objects$left, objects$right)
  fitted <- quick_fit(objects)
  unlink(paths[["right"]])
  expect_cantons_error(quick_fit(objects), "read", 'section "right"')
  expect_cantons_error(quick_fit(joined), "read", 'sections "left" and "right"')
  expect_cantons_error(domain_markers(fitted), "read", 'section "right"')
})

test_that("values that change between two passes are refused", {
  modality <- modalities_of(tissue$counts)$modalities[[1]]
  view <- replace(raw_view(modality), "lengths", list(rep(1, modality$n_spots)))
  expect_cantons_error(
    call_core("features", view = view, features = 1L, run = new_run()), "input", "changed"
  )
})
