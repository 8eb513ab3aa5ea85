tissue <- small_tissue(modalities = "adt")

test_that("raw counts are found in every class of assay", {
  need_package("Seurat")
  v3 <- seurat_with(tissue, "VisiumV1", SeuratObject::CreateAssayObject(tissue$counts), "Mine")
  for (object in list(v3, as_seurat(tissue))) {
    object <- Seurat::NormalizeData(object, verbose = FALSE)
    expect_tissue(tissue_of(object), tissue)
    normalised <- replace(tissue, "counts", list(SeuratObject::LayerData(object, "data")))
    expect_tissue(tissue_of(object, layer = "data"), normalised)

    assay <- SeuratObject::DefaultAssay(object)
    sct <- suppressMessages(suppressWarnings(Seurat::SCTransform(object, assay, verbose = FALSE)))
    expect_tissue(tissue_of(sct), tissue)
    expect_named(tissue_of(sct)$modalities, assay)
    expect_named(tissue_of(sct, layer = "scale.data")$modalities, "SCT")
  }
})

test_that("an integrated assay gives way to the counts behind it, and protein does not stand in", {
  object <- as_seurat(tissue)
  integrated <- SeuratObject::CreateAssayObject(data = log1p(tissue$counts), key = "integrated_")
  object@assays$integrated <- integrated
  SeuratObject::DefaultAssay(object) <- "integrated"
  expect_named(tissue_of(object)$modalities, "RNA")
  object[["RNA"]] <- NULL
  expect_identical(tissue_of(object)$modalities$integrated$layer, "data")
})

test_that("split layers are read without joining them", {
  object <- as_seurat(tissue)
  object[["RNA"]] <- suppressMessages(split(object[["RNA"]], rep(c("b", "a", "c"), 80)))
  read <- tissue_of(object)
  expect_tissue(read, tissue)
  expect_length(read$modalities$RNA$parts, 3)
})

test_that("several assays or layers are modalities", {
  object <- Seurat::NormalizeData(as_seurat(tissue), verbose = FALSE)
  read <- modalities_of(object, c("RNA", "ADT"), c("data", "counts"))$modalities
  expect_identical(lapply(read, `[[`, "kind"), list(RNA = "rna", ADT = "adt"))
  expect_identical(lapply(read, `[[`, "layer"), list(RNA = "data", ADT = "counts"))
  expect_length(modalities_of(object, layer = c("counts", "data"))$modalities, 2)
  expect_error(modalities_of(object, "rna"), '"RNA"', class = "cantons_error_unknown_name")
  expect_error(modalities_of(object, layer = "count"), '"counts"', class = "cantons_error")
  expect_error(modalities_of(object, c("RNA", "RNA")), "twice", class = "cantons_error")
})

test_that("layers that hold different libraries are not taken for sections", {
  libraries <- list(`Antibody Capture` = tissue$adt, `Gene Expression` = tissue$counts)
  object <- seurat_with(tissue, "centroids", libraries)
  expect_tissue(tissue_of(object), tissue)
  expect_error(tissue_of(object, layer = "counts"), "same cells", class = "cantons_error")
})

test_that("metadata that has lost its row names is refused", {
  object <- as_seurat(tissue)
  rownames(object@meta.data) <- NULL
  expect_error(tissue_of(object), "row names", class = "cantons_error")
})
