tissue <- small_tissue(modalities = "adt")

test_that("every class of matrix reads the same", {
  need_package("DelayedArray")
  dense <- as.matrix(tissue$counts)
  forms <- list(
    dense, `storage.mode<-`(dense, "integer"), unname(dense), as.data.frame(dense),
    methods::as(dense, "denseMatrix"), methods::as(tissue$counts, "TsparseMatrix"),
    methods::as(tissue$counts, "RsparseMatrix"), DelayedArray::DelayedArray(dense)
  )
  for (counts in forms) {
    expect_tissue(tissue_of(counts, tissue$coords), tissue)
  }
  binary <- replace(tissue, "counts", list((tissue$counts > 0) * 1))
  expect_tissue(tissue_of(methods::as(tissue$counts, "nMatrix"), tissue$coords), binary)
})

test_that("modalities are matched by spot name", {
  read <- tissue_of(list(rna = tissue$counts, adt = tissue$adt[, 240:1]), tissue$coords)
  expect_tissue(list(coords = read$coords, modalities = read$modalities["adt"]), list(
    coords = tissue$coords, counts = tissue$adt
  ))
  expect_identical(read$modalities$adt$kind, "adt")

  partial <- list(rna = tissue$counts, adt = tissue$adt[, 200:11])
  expect_message(read <- tissue_of(partial, tissue$coords), "50 spots")
  expect_identical(read$fitted, 11:200)
})

test_that("modalities that can't be matched are named", {
  foreign <- `colnames<-`(tissue$adt, paste0("other", 1:240))
  for (adt in list(foreign, unname(as.matrix(tissue$adt[, 1:9])), Matrix::t(tissue$adt))) {
    expect_error(
      modalities_of(list(rna = tissue$counts, protein = adt)), '"protein"',
      class = "cantons_error_modalities"
    )
  }
})

test_that("sections are not taken for modalities", {
  counts <- tissue$counts
  halves <- list(rna1 = counts[, 1:100], rna2 = counts[, 101:240])
  for (sections in list(list(a = counts, b = counts), list(counts, counts), halves)) {
    expect_error(modalities_of(sections), "cohort", class = "cantons_error_modalities")
  }
  expect_length(modalities_of(list(rna = counts, activity = counts))$modalities, 2)
})

test_that("a transposed matrix is recognised, even if square or unnamed", {
  square <- take_spots(tissue, 1:60)
  expect_error(
    tissue_of(Matrix::t(square$counts), square$coords),
    class = "cantons_error_transposed"
  )
  expect_error(
    tissue_of(unname(t(as.matrix(tissue$counts))), unname(tissue$coords)),
    class = "cantons_error_transposed"
  )
  expect_tissue(tissue_of(square$counts, square$coords), square)
})

test_that("what is not a matrix of numbers is refused", {
  table <- data.frame(gene = rownames(tissue$counts), as.matrix(tissue$counts))
  expect_error(modalities_of(table), '"gene"', class = "cantons_error_values")
  expect_error(modalities_of(matrix("a")), "character", class = "cantons_error_values")
  for (x in list("file.rds", NULL, list(), tissue, tissue$counts[0, ])) {
    expect_error(modalities_of(x), "`x`", class = "cantons_error_argument")
  }
})
