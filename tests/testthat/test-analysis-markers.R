expect_seurat_markers <- function(markers, seurat) {
  expect_setequal(paste(markers$domain, markers$gene), paste(seurat$cluster, seurat$gene))
  seurat <- seurat[match(paste(markers$domain, markers$gene), paste(seurat$cluster, seurat$gene)), ]
  expect_equal(log(markers$p_value), log(seurat$p_val))
  expect_equal(markers$log2_fc, seurat$avg_log2FC)
  expect_equal(round(markers$pct_in, 3), seurat$pct.1)
  expect_equal(round(markers$pct_out, 3), seurat$pct.2)
}

normalized_seurat <- function(tissue) {
  object <- Seurat::NormalizeData(as_seurat(tissue), verbose = FALSE)
  SeuratObject::SetIdent(object, value = tissue$domain)
}

test_that("markers equal Seurat's, from counts and from normalised values", {
  withr::local_options(Seurat.presto.wilcox.msg = FALSE)
  tissue <- simulate_tissue(240, 40, 3, depth = 25)
  object <- normalized_seurat(tissue)
  seurat <- Seurat::FindAllMarkers(
    object,
    min.pct = 0.01, logfc.threshold = 0.25, return.thresh = Inf, verbose = FALSE
  )
  expect_seurat_markers(domain_markers(object, group = tissue$domain), seurat)
  expect_message(
    logged <- domain_markers(object, group = tissue$domain, layer = "data"),
    "log-normalised"
  )
  expect_seurat_markers(logged, seurat)
  expect_seurat_markers(
    domain_markers(object, group = tissue$domain, only_positive = TRUE),
    seurat[seurat$avg_log2FC > 0, ]
  )
})

test_that("Bioconductor's logcounts give the markers of their counts", {
  tissue <- simulate_tissue(150, 30, 3, depth = 25)
  object <- as_spe(tissue)
  SummarizedExperiment::assay(object, "logcounts") <- log_normalized(tissue$counts) / log(2)
  expect_message(
    logged <- domain_markers(object, group = tissue$domain, layer = "logcounts"),
    "log2"
  )
  expect_equal(logged, domain_markers(object, group = tissue$domain))
})

test_that("one domain against another equals Seurat's", {
  withr::local_options(Seurat.presto.wilcox.msg = FALSE)
  tissue <- simulate_tissue(240, 40, 3, depth = 25)
  object <- normalized_seurat(tissue)
  seurat <- Seurat::FindMarkers(
    object, 3, 1,
    min.pct = 0.01, logfc.threshold = 0.25, verbose = FALSE
  )
  expect_seurat_markers(
    domain_markers(object, group = tissue$domain, domain = 3, versus = 1),
    cbind(seurat, cluster = 3, gene = rownames(seurat))
  )
})

test_that("p-values are adjusted over every detected gene, before the filters", {
  tissue <- simulate_tissue(150, 30, 3)
  counts <- rbind(tissue$counts, silent = 0)
  all <- domain_markers(counts, group = tissue$domain, domain = 1, min_pct = 0, min_logfc = 0)
  expect_setequal(all$gene, rownames(tissue$counts))
  expect_equal(all$p_adjusted, p.adjust(all$p_value, "BH"))
  some <- domain_markers(counts, group = tissue$domain, domain = 1, min_logfc = 1)
  expect_lt(nrow(some), nrow(all))
  expect_equal(some$p_adjusted, all$p_adjusted[match(some$gene, all$gene)])
  expect_named(some, c(
    "domain", "gene", "log2_fc", "pct_in", "pct_out", "auc", "p_value", "p_adjusted"
  ))
})

test_that("every container gives the same markers", {
  tissue <- fitted_tissue()
  expected <- domain_markers(tissue$fit, data = tissue$counts)
  expect_equal(domain_markers(fit_quickly(as_seurat(tissue))), expected)
  expect_equal(domain_markers(fit_quickly(as_spe(tissue))), expected)
  expect_equal(domain_markers(tissue$fit, data = as_seurat(tissue)), expected)
  expect_equal(domain_markers(tissue$fit, data = as.matrix(tissue$counts)[, 300:1]), expected)
  need_package("DelayedArray")
  delayed <- DelayedArray::DelayedArray(tissue$counts)
  expect_equal(domain_markers(tissue$fit, data = delayed), expected)
})

test_that("markers follow an object that is subset and renamed", {
  tissue <- simulate_tissue(300, 40, 3)
  object <- fit_quickly(as_spe(tissue))[, 51:300]
  levels(object$graphpca_domain) <- c("x", "y", "z")
  expect_equal(
    domain_markers(object),
    domain_markers(tissue$counts[, 51:300], group = object$graphpca_domain)
  )
})

test_that("any modality can be tested", {
  tissue <- simulate_tissue(150, 30, 3, modalities = "adt")
  expected <- domain_markers(tissue$adt, group = tissue$domain)
  modalities <- list(rna = tissue$counts, adt = tissue$adt)
  expect_equal(domain_markers(modalities, group = tissue$domain, assay = "adt"), expected)
  object <- as_seurat(tissue)
  protein <- SeuratObject::Assays(object)[[2]]
  expect_equal(domain_markers(object, group = tissue$domain, assay = protein), expected)
})

test_that("a section's batch is no marker within sections", {
  tissue <- simulate_tissue(400, 30, 2, layout = "none", n_sections = 2, batch_effect = 1)
  first <- as.integer(tissue$sample) == 1
  group <- ifelse(xor(first, seq_along(first) %% 5 == 0), "common", "rare")
  pooled <- domain_markers(tissue$counts, group = group, min_logfc = 0)
  within <- domain_markers(tissue$counts, group = group, min_logfc = 0, sample = tissue$sample)
  expect_gt(mean(pooled$p_adjusted < 0.01), 0.5)
  expect_gt(min(within$p_adjusted), 0.01)
  expect_lt(max(abs(within$log2_fc)), max(abs(pooled$log2_fc)) / 2)
  expect_equal(
    domain_markers(as_seurat(tissue), group = group, min_logfc = 0, within_sections = TRUE),
    within
  )
})

test_that("denoised values are tested on their own scale", {
  tissue <- fitted_tissue(depth = 30)
  for (method in c("low_rank", "pseudo")) {
    denoised <- denoise(tissue$fit, rownames(tissue$counts), method, data = tissue$counts)
    expect_equal(
      domain_markers(tissue$fit, data = tissue$counts, denoise = method),
      domain_markers(pmax(denoised, 0), group = tissue$fit$domain, values = "log")
    )
  }
})

test_that("a tiny domain is skipped, and empty spots do no harm", {
  tissue <- simulate_tissue(150, 30, 2)
  tissue$counts[, 5] <- 0
  group <- replace(as.character(tissue$domain), 1:2, "tiny")
  expect_message(
    markers <- domain_markers(tissue$counts, group = group),
    "tiny",
    class = "cantons_message_skipped"
  )
  expect_setequal(as.character(markers$domain), c("1", "2"))
  expect_false(anyNA(markers))
  expect_equal(nrow(domain_markers(tissue$counts, group = tissue$domain, min_logfc = 99)), 0)
})

test_that("wrong calls name the cause", {
  tissue <- fitted_tissue()
  markers <- \(...) domain_markers(tissue$counts, ...)
  group <- c("cortex", "medulla", "capsule")[tissue$domain]
  expect_error(domain_markers(tissue$fit), "data", class = "cantons_error_no_data")
  expect_error(
    domain_markers(tissue$fit, data = cbind(tissue$counts, other = 1)), "other",
    class = "cantons_error_mismatch"
  )
  expect_error(markers(group = group, domain = "cortx"), "cortex")
  expect_error(markers(group = group, domain = "cortex", versus = "medula"), "medulla")
  expect_error(markers(group = group, versus = "cortex"), "versus")
  expect_error(markers(group = group, min_pct = 25), "min_pct")
  expect_error(markers(group = group[-1]), "group", class = "cantons_error_mismatch")
  expect_error(markers(group = rep(1, 300)), class = "cantons_error_no_domains")
  expect_error(markers(group = rep(NA, 300)), class = "cantons_error_no_domains")
  tissue$counts[3, 7] <- NA
  expect_error(markers(group = group), "gene3", class = "cantons_error")
})

test_that("the white matter of a real section is marked by myelin", {
  need_package("org.Hs.eg.db", "GO.db")
  section <- read_section("dlpfc_151673")
  fit <- run_graphpca(section$counts, 7, coords = section$coords, verbose = FALSE)
  white_matter <- domain_of(fit, section$domain, "WM")
  markers <- domain_markers(fit, data = section$counts, domain = white_matter)
  mbp_plp1_mobp <- c("ENSG00000197971", "ENSG00000123560", "ENSG00000168314")
  expect_contains(top_markers(markers, 30)$gene, mbp_plp1_mobp)
  expect_contains(head(enrich_domains(markers, ontology = "BP")$term, 10), "myelination")
})

test_that("by default a section's offset is no marker, in the test or in the profiles", {
  tissue <- simulate_tissue(400, 60, layout = "none", n_sections = 2, batch_effect = 1)
  group <- ifelse(xor(seq_len(800) %% 5 == 0, tissue$sample == "section1"), "a", "b")
  spread <- \(markers) mean(abs(attr(markers, "profiles")$mean %*% c(1, -1)))
  for (x in list(as_seurat(tissue), as_spe(tissue), lapply(split_sections(tissue), as_spe))) {
    safe <- domain_markers(x, group = group, min_logfc = 0)
    pooled <- domain_markers(x, group = group, min_logfc = 0, within_sections = FALSE)
    expect_lt(mean(safe$p_adjusted < 0.05), 0.05)
    expect_gt(mean(pooled$p_adjusted < 0.05), 0.5)
    expect_lt(spread(safe), spread(pooled) / 3)
  }
  cells <- expand.grid(group = c("a", "b"), sample = levels(tissue$sample))
  cell <- interaction(group, tissue$sample)
  means <- log1p(tapply(expm1(log_normalized(tissue$counts)["gene1", ]), cell, mean))
  model <- stats::lm(means ~ group + sample, cells, weights = tabulate(cell))
  expect_equal(
    diff(attr(safe, "profiles")$mean["gene1", ]), c(b = model$coefficients[[2]]), tolerance = 1e-3
  )
})

test_that("a domain that fills its section is compared across sections, with a message", {
  tissue <- small_tissue(n_sections = 2)
  group <- replace(as.character(tissue$domain), tissue$sample == "section2", "tumour")
  expect_message(markers <- domain_markers(as_spe(tissue), group = group), '"tumour"')
  pooled <- domain_markers(as_spe(tissue), group = group, within_sections = FALSE)
  expect_equal(
    markers$p_value[markers$domain == "tumour"], pooled$p_value[pooled$domain == "tumour"]
  )
})

test_that("a gene that one section lacks counts as zero there", {
  need_package("future")
  halves <- split_sections(small_tissue(n_sections = 2))
  halves[[2]]$counts["gene5", ] <- 0
  whole <- lapply(halves, as_spe)
  halves[[2]]$counts <- halves[[2]]$counts[-5, ]
  merged <- suppressWarnings(merge(as_seurat(halves[[1]]), as_seurat(halves[[2]])))
  for (x in list(merged, lapply(halves, as_spe), cohort(halves, as_spe))) {
    for (use in list(domain_markers, \(...) summarize_domains(...)$counts)) {
      expect_equal(use(x, group = "domain"), use(whole, group = "domain"))
    }
  }
  expect_equal(plot_features(merged, "gene5")$data$value, plot_features(whole, "gene5")$data$value)
})

test_that("the base of a logarithm is read from the values, and not from the layer's name", {
  tissue <- simulate_tissue(150, 30, 3, depth = 25)
  object <- as_spe(tissue)
  expected <- domain_markers(object, group = tissue$domain)
  for (layer in c("logcounts", "data")) {
    for (base in c(2, exp(1))) {
      SummarizedExperiment::assay(object, layer) <- log_normalized(tissue$counts) / log(base)
      logged <- suppressMessages(domain_markers(object, group = tissue$domain, layer = layer))
      expect_equal(sort(logged$log2_fc), sort(expected$log2_fc))
    }
  }
})

test_that("every domain of sparse cells has markers", {
  sparse <- simulate_tissue(3000, 200, 4, resolution = "cell", depth = 4)
  markers <- domain_markers(sparse$counts, group = sparse$domain, only_positive = TRUE)
  expect_setequal(markers$domain[markers$p_adjusted < 0.05], levels(sparse$domain))
})
