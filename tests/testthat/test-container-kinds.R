tissue <- small_tissue()
genes <- rownames(tissue$counts)

with_rows <- function(names, count = 50) {
  extra <- matrix(count, length(names), 240, dimnames = list(names, NULL))
  replace(tissue, "counts", list(rbind(tissue$counts, extra)))
}
features_of <- \(x, ...) suppressMessages(tissue_of(x, ...))$modalities[[1]]$features

# Both containers, and both of Seurat's assays, with a table of the features' types.
typed_objects <- function(tissue, types) {
  spe <- as_spe(tissue)
  SummarizedExperiment::rowData(spe)$Type <- types
  v3 <- seurat_with(tissue, "centroids", SeuratObject::CreateAssayObject(tissue$counts))
  seurats <- lapply(list(as_seurat(tissue), v3), function(object) {
    object[["RNA"]][["feature_types"]] <- stats::setNames(types, rownames(object))
    object
  })
  c(list(spe), seurats)
}

test_that("an assay's kind follows whole words of its name", {
  names <- list(
    rna = c(
      "RNA", "CITE_RNA", "citeRNA", "Xenium", "Vizgen", "Nanostring", "Spatial.008um", "SCT",
      "protein_coding", "ATAC_gene_activity", "scRNAseq"
    ),
    adt = c("ADT", "adt2", "Akoya", "CODEX", "ProteinExpression", "Spatial_ADT", "CITEseq", "IMC"),
    atac = c("ATAC", "peaks", "scATACseq", "Spatial_ATAC"),
    other = c("panel", "internal", "speaker", "general")
  )
  for (kind in names(names)) {
    expect_setequal(vapply(names[[kind]], modality_kind, ""), kind)
  }
})

test_that("the recipes that were chosen are told, and those that were given are not", {
  study <- list(modalities = list(CODEX = list(kind = "adt"), mine = list(kind = "other")))
  chosen <- c(CODEX = "clr", mine = "log")
  expect_message(report_normalisation(study, chosen, NULL), 'CODEX as protein, by "clr"; mine')
  expect_message(report_normalisation(study, chosen, c(CODEX = "clr")), "^Normalising mine")
  expect_silent(report_normalisation(study, chosen, "log"))
})

test_that("each vendor's controls are left out, and genes with similar names are not", {
  controls <- c(
    "NegControlProbe_00042", "NegControlCodeword_0500", "UnassignedCodeword_0123", "BLANK_0006",
    "DeprecatedCodeword_0321", "Intergenic_Region_1000", "antisense_PROKR2", "NegPrb12",
    "Negative3", "SystemControl101", "FalseCode7", "Blank-1", "blank.27"
  )
  lookalikes <- c("NEGR1", "blanks", "BLNK", "ADTRP")
  padded <- with_rows(c(controls, lookalikes))
  for (x in list(padded$counts, as_spe(padded), suppressWarnings(as_seurat(padded)))) {
    expect_message(read <- tissue_of(x, tissue$coords), "13 control", class = "cantons_message")
    expect_identical(read$modalities[[1]]$features, c(genes, lookalikes))
  }
})

test_that("controls change neither a fit, nor its predictions, nor its markers", {
  padded <- with_rows(paste0("Blank-", 1:5), count = 1:1200 %% 97)
  clean <- quick_fit(as_spe(tissue))
  fitted <- suppressMessages(quick_fit(as_spe(padded)))
  expect_equal(get_fit(fitted)$embedding, get_fit(clean)$embedding)
  expect_equal(domain_markers(fitted), domain_markers(clean))
  again <- suppressMessages(predict(get_fit(fitted), fitted))
  expect_equal(get_fit(again)$embedding, get_fit(predict(get_fit(clean), clean))$embedding)

  need_package("future")
  sections <- cohort(list(a = as_spe(padded)), identity)
  expect_equal(quick_fit(sections)$loadings, get_fit(clean)$loadings, tolerance = 1e-4)
})

test_that("controls are read when they are asked for, or are all that there is", {
  padded <- with_rows(c("Blank-1", "Blank-2"))
  expect_identical(features_of(as_spe(padded), features = "Blank-2"), c(genes, "Blank-2"))
  expect_length(features_of(padded$counts[61:62, ], tissue$coords), 2)
})

test_that("a feature's type sets controls and antibodies apart, whatever its name", {
  padded <- with_rows(c("CD3", "CD19", "probe7"))
  types <- rep(c("Gene Expression", "Antibody Capture", "Negative Control Probe"), c(60, 2, 1))
  for (object in typed_objects(padded, types)) {
    expect_identical(features_of(object), genes)
    both <- suppressMessages(tissue_of(object, assay = c("RNA", "ADT")))$modalities
    expect_identical(
      both$ADT[c("features", "kind")], list(features = c("CD3", "CD19"), kind = "adt")
    )
    expect_identical(both$RNA$features, genes)
  }
  fit <- get_fit(suppressMessages(quick_fit(object)))
  expect_identical(features_of(padded$counts, tissue$coords, saved = fit$reading), genes)
  expect_cantons_error(tissue_of(as_spe(tissue), assay = "ADT"), "unknown_name")
})

test_that("a fit of genes and the antibodies among them is read again in the same way", {
  tissue <- small_tissue(modalities = "adt")
  rownames(tissue$adt) <- paste0(rownames(tissue$adt), "_TotalSeqB")
  mixed <- as_spe(c(list(counts = rbind(tissue$counts, tissue$adt)), tissue[c("coords", "domain")]))
  fitted <- suppressMessages(run_smodel(mixed, 3, assay = c("RNA", "ADT")))
  apart <- suppressMessages(run_smodel(as_spe(tissue), 3, assay = c("RNA", "ADT")))
  expect_equal(get_fit(fitted)$embedding, get_fit(apart)$embedding)
  expect_equal(domain_markers(fitted, assay = "ADT"), domain_markers(apart, assay = "ADT"))
  expect_gt(ari(suppressMessages(predict(get_fit(fitted), mixed)), fitted$smodel_domain), 0.9)
})

test_that("a reduction can be a modality, and genes still come from the counts", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object <- quick_fit(object, name = "pca")
    scores <- t(get_fit(object)$embedding)
    fitted <- suppressMessages(quick_fit(object, assay = "pca"))
    given <- quick_fit(scores, coords = tissue$coords, normalize = "none")
    expect_equal(get_fit(fitted)$embedding, given$embedding)
    expect_in(domain_markers(fitted)$gene, genes)
    expect_identical(rownames(denoise(fitted, "gene1")), "gene1")
    expect_gt(ari(suppressMessages(predict(get_fit(fitted), object)), given$domain), 0.9)
    both <- suppressMessages(run_smodel(object, 3, assay = c("pca", "RNA")))
    expect_identical(get_fit(both)$params$normalize, c(pca = "none", RNA = "log"))
    expect_in(domain_markers(both)$gene, genes)
  }
})
