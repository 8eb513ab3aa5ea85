tissue <- small_tissue(resolution = "cell", modalities = "adt")

with_default <- function(name, counts, object = as_seurat(tissue)) {
  object[[name]] <- SeuratObject::CreateAssay5Object(counts)
  SeuratObject::`DefaultAssay<-`(object, value = name)
}
assay_read <- \(object, ...) names(suppressMessages(tissue_of(object, ...))$modalities)

test_that("a default assay that a tool made gives way to the counts, with a message", {
  types <- Matrix::fac2sparse(paste0("type-", tissue$cell_type))
  colnames(types) <- colnames(tissue$counts)
  derived <- list(
    niche = types, around = types, sketch = tissue$counts[, 1:40], few = tissue$counts[, 1:40],
    RNA_smooth = tissue$counts / 3, scores = tissue$adt / 7
  )
  for (name in names(derived)) {
    object <- with_default(name, derived[[name]])
    object$type <- paste0("type_", tissue$cell_type)
    expect_message(read <- tissue_of(object), name, class = "cantons_message_assay")
    expect_tissue(read, tissue)
    expect_identical(assay_read(object, assay = name), name)
  }
  converted <- as_spe(replace(tissue, "counts", list(types)))
  SingleCellExperiment::mainExpName(converted) <- "niche"
  SingleCellExperiment::altExp(converted, "Xenium") <- as_spe(replace(tissue, "adt", NULL))
  expect_identical(assay_read(converted), "Xenium")
})

test_that("a measured default assay is read, and a doubtful one is refused", {
  expect_identical(assay_read(with_default("CODEX", tissue$adt)), "CODEX")
  expect_identical(assay_read(with_default("cleaned", tissue$counts)), "cleaned")
  expect_cantons_error(tissue_of(with_default("other", tissue$adt)), "modalities", "assay = ")
})

test_that("Seurat clusters and plots our reduction, whichever assay is the default", {
  object <- suppressMessages(
    suppressWarnings(Seurat::SCTransform(as_seurat(tissue), verbose = FALSE))
  )
  object <- suppressMessages(quick_fit(object))
  object <- Seurat::FindNeighbors(object, "graphpca", dims = 1:5, verbose = FALSE)
  expect_gt(nlevels(Seurat::FindClusters(object, verbose = FALSE)$seurat_clusters), 1)
  elbow <- ggplot2::layer_data(Seurat::ElbowPlot(object, 5, "graphpca"))
  expect_equal(elbow$y, unname(apply(get_fit(object)$embedding, 2, stats::sd)))
})

test_that("a name that Seurat can't subset is refused before the fit", {
  for (name in c("8um", "my fit", "a-b")) {
    expect_cantons_error(quick_fit(as_seurat(tissue), name = name), "argument", "`name`")
  }
  expect_s3_class(get_fit(quick_fit(as_spe(tissue), name = "8um")), "cantons_fit")
})
