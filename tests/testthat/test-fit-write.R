tissue <- small_tissue(n_sections = 2)

test_that("nothing else in a Seurat object changes", {
  object <- as_seurat(tissue)
  fitted <- quick_fit(object)
  expect_true(methods::validObject(fitted))
  expect_identical(unname(fitted$graphpca_domain), get_fit(fitted)$domain)
  loadings <- SeuratObject::Loadings(fitted, "graphpca")
  expect_equal(loadings, get_fit(fitted)$loadings, ignore_attr = TRUE)

  fitted@meta.data[c("graphpca_domain", "graphpca_confidence", "graphpca_key")] <- NULL
  fitted@reductions <- object@reductions
  fitted@misc$cantons <- NULL
  expect_equal(fitted, object, ignore_attr = "names")
})

test_that("nothing else in a SpatialExperiment changes", {
  object <- as_spe(tissue)
  object$note <- "kept"
  S4Vectors::metadata(object) <- list("unnamed", note = 1)
  fitted <- quick_fit(object)
  expect_true(methods::validObject(fitted))
  expect_identical(SingleCellExperiment::reducedDimNames(fitted), "graphpca")

  fitted$graphpca_domain <- fitted$graphpca_confidence <- fitted$graphpca_key <- NULL
  SingleCellExperiment::reducedDim(fitted, "graphpca") <- NULL
  S4Vectors::metadata(fitted)$cantons <- NULL
  expect_equal(fitted, object)
})

test_that("the user's own columns and reductions are never overwritten", {
  seurat <- as_seurat(tissue)
  seurat[["pca"]] <- SeuratObject::CreateDimReducObject(
    `colnames<-`(tissue$coords, c("PC_1", "PC_2")),
    assay = "RNA"
  )
  spe <- as_spe(tissue)
  SingleCellExperiment::reducedDim(spe, "pca") <- tissue$coords
  for (object in list(seurat, spe)) {
    object$true_domain <- tissue$domain
    expect_error(quick_fit(object, name = "pca"), '"pca"', class = "cantons_error_name_taken")
    expect_error(quick_fit(object, name = "true"), "true_domain", class = "cantons_error")
    labelled <- write_domains(object, "pca", tissue["domain"])
    expect_error(quick_fit(labelled, name = "pca"), class = "cantons_error_name_taken")
  }
  expect_error(quick_fit(seurat, name = "RNA"), class = "cantons_error_name_taken")
  expect_identical(SeuratObject::Key(quick_fit(seurat, name = "PC")[["PC"]]), "PCx_")
})

test_that("a new fit replaces all of an old one", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    name <- if (inherits(object, "Seurat")) "half.of_it" else "50% {of} it"
    again <- quick_fit(quick_fit(object, name = name), NULL, name = name)
    expect_true(methods::validObject(again))
    added <- setdiff(names(container_columns(again)), names(container_columns(object)))
    expect_identical(added, paste0(name, "_key"))
    expect_null(read_result(again)$domain)
  }
})

test_that("each object of a list gets its own part, and together they give the whole fit", {
  halves <- lapply(split(1:480, tissue$sample), take_spots, tissue = tissue)
  fitted <- quick_fit(list(a = as_seurat(halves[[1]]), b = as_spe(halves[[2]])))
  whole <- quick_fit(tissue$counts, coords = tissue$coords, sample = tissue$sample)
  expect_named(fitted, c("a", "b"))
  expect_identical(fitted$b$graphpca_domain, whole$domain[241:480])
  expect_identical(get_fit(fitted$b)$embedding, get_fit(fitted)$embedding[241:480, ])
  expect_identical(get_fit(fitted)$domain, whole$domain)
})

test_that("new labels remember the fit and the reduction behind them", {
  fitted <- quick_fit(as_spe(tissue))
  finer <- write_domains(fitted, "finer", tissue["domain"], from = "graphpca")
  result <- read_result(
    write_domains(finer, "finest", list(domain = tissue$sample), from = "finer")
  )
  expect_identical(result[c("name", "domain")], list(name = "finest", domain = tissue$sample))
  expect_identical(result[c("fit", "embedding")], read_result(fitted)[c("fit", "embedding")])
})

test_that("a fit knows without reading again whether its object holds its positions", {
  tissue <- plain_tissue(n_sections = 2)
  object <- as_spe(tissue)
  object$across <- tissue$coords[, 1]
  object$down <- tissue$coords[, 2]
  readings <- list(
    list(), list(sample = FALSE), list(coords = c("across", "down"), sample = "sample_id"),
    list(coords = 2 * unname(tissue$coords)), list(sample = rep(1:4, each = 120))
  )
  known <- vapply(readings, function(reading) {
    study <- open_study(object, do.call(new_reading, reading), new_run())
    fitted <- suppressMessages(do.call(quick_fit, c(list(object), reading)))
    expect_identical(
      fit_entry(fitted, "graphpca")$own, own_positions(list(object), get_fit(fitted))
    )
    study$self_placed
  }, NA)
  expect_identical(known, c(TRUE, TRUE, TRUE, FALSE, FALSE))
})
