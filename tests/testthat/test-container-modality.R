test_that("parts are joined on their shared features, and subset by index", {
  counts <- small_tissue()$counts
  first <- stored_modality(list(stored_part(counts[1:50, 1:100], rownames(counts)[1:50])), "rna")
  rest <- as.matrix(counts[60:11, 101:240])
  second <- stored_modality(list(stored_part(rest, rownames(rest))), "rna")
  modality <- join_modality(list(first, second), c(100L, 140L))
  colnames(counts) <- NULL

  expect_identical(whole_matrix(modality), counts[11:50, ])
  spots <- c(200, 3, 150, 1)
  subset <- subset_modality(modality, spots)
  expect_identical(modality_matrix(subset, c(5, 2)), counts[c(15, 12), spots])
  expect_identical(subset$parts[[2]]$matrix, rest)
  expect_length(subset_modality(modality, 1:3)$parts, 1)
})

test_that("features get distinct names", {
  expect_identical(unique_names(c("a", "a", NA, ""), 4), c("a", "a.1", "feature3", "feature4"))
  expect_identical(unique_names(NULL, 2), c("feature1", "feature2"))
})

test_that("a modality's kind follows from its name", {
  kinds <- c(
    RNA = "rna", Spatial.008um = "rna", `Antibody Capture` = "adt", Spatial.ADT = "adt",
    protein = "adt", peaks = "atac", scATAC = "atac", lipids = "other"
  )
  expect_identical(vapply(names(kinds), modality_kind, character(1)), kinds)
})

test_that("a malformed matrix is refused before it is converted", {
  triplets <- methods::as(small_tissue()$counts, "TsparseMatrix")
  triplets@j[[1]] <- 100000L
  expect_error(modalities_of(triplets), "malformed", class = "cantons_error_values")
})
