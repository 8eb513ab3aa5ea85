tissue <- small_tissue(modalities = "adt")

test_that("raw counts are found in every class of assay", {
  need_package("Seurat")
  v3 <- seurat_with(tissue, "VisiumV1", SeuratObject::CreateAssayObject(tissue$counts), "Mine")
  for (object in list(v3, as_seurat(tissue))) {
    object <- Seurat::NormalizeData(object, verbose = FALSE)
    expect_tissue(read_tissue(object), tissue)
    normalised <- replace(tissue, "counts", list(SeuratObject::LayerData(object, "data")))
    expect_tissue(read_tissue(object, layer = "data"), normalised)

    assay <- SeuratObject::DefaultAssay(object)
    sct <- suppressMessages(suppressWarnings(Seurat::SCTransform(object, assay, verbose = FALSE)))
    expect_tissue(read_tissue(sct), tissue)
    expect_named(read_tissue(sct)$modalities, assay)
    expect_named(read_tissue(sct, layer = "scale.data")$modalities, "SCT")
  }
})

test_that("an integrated assay gives way to the counts behind it, and protein does not stand in", {
  object <- as_seurat(tissue)
  integrated <- SeuratObject::CreateAssayObject(data = log1p(tissue$counts), key = "integrated_")
  object@assays$integrated <- integrated
  SeuratObject::DefaultAssay(object) <- "integrated"
  expect_named(read_tissue(object)$modalities, "RNA")
  object[["RNA"]] <- NULL
  expect_identical(read_tissue(object)$modalities$integrated$layer, "data")
})

test_that("split layers are read without joining them", {
  object <- as_seurat(tissue)
  object[["RNA"]] <- suppressMessages(split(object[["RNA"]], rep(c("b", "a", "c"), 80)))
  read <- read_tissue(object)
  expect_tissue(read, tissue)
  expect_length(read$modalities$RNA$parts, 3)
})

test_that("several assays or layers are modalities", {
  object <- Seurat::NormalizeData(as_seurat(tissue), verbose = FALSE)
  read <- read_modalities(object, c("RNA", "ADT"), c("data", "counts"))$modalities
  expect_identical(lapply(read, `[[`, "kind"), list(RNA = "rna", ADT = "adt"))
  expect_identical(lapply(read, `[[`, "layer"), list(RNA = "data", ADT = "counts"))
  expect_length(read_modalities(object, layer = c("counts", "data"))$modalities, 2)
  expect_error(read_modalities(object, "rna"), '"RNA"', class = "cantons_error_unknown_name")
  expect_error(read_modalities(object, layer = "count"), '"counts"', class = "cantons_error")
  expect_error(read_modalities(object, c("RNA", "RNA")), "twice", class = "cantons_error")
})

test_that("layers that hold different libraries are not taken for sections", {
  libraries <- list(`Antibody Capture` = tissue$adt, `Gene Expression` = tissue$counts)
  object <- seurat_with(tissue, "centroids", libraries)
  expect_tissue(read_tissue(object), tissue)
  expect_error(read_tissue(object, layer = "counts"), "same cells", class = "cantons_error")
})

test_that("metadata that has lost its row names is refused", {
  object <- as_seurat(tissue)
  rownames(object@meta.data) <- NULL
  expect_error(read_tissue(object), "row names", class = "cantons_error")
})
