test_that("symbols beside Ensembl ids are shown, and find their genes", {
  tissue <- simulate_tissue(200, 30, 3)
  symbols <- rownames(tissue$counts)
  ids <- rownames(tissue$counts) <- sprintf("ENSG%011d", 1:30)
  spe <- as_spe(tissue)
  SummarizedExperiment::rowData(spe)$gene_name <- symbols
  seurat <- as_seurat(tissue)
  seurat[[SeuratObject::DefaultAssay(seurat)]][["Symbol"]] <- stats::setNames(symbols, ids)
  for (object in list(spe, seurat)) {
    markers <- domain_markers(object, group = "domain")
    expect_equal(markers$symbol, symbols[match(markers$gene, ids)])
    expect_in(levels(plot(markers)$data$gene), symbols)
    expect_equal(levels(plot(markers, features = c("gene4", ids[[2]]))$data$gene), symbols[c(4, 2)])
    expect_in(ggplot2::layer_data(plot(markers, "volcano"), 2)$label, symbols)
    expect_equal(plot_features(object, "gene7")$data, plot_features(object, ids[[7]])$data)
    expect_equal(levels(plot_features(object, ids[[7]])$data$feature), "gene7")
    trends <- gradient_genes(object, unname(tissue$coords[, 2]))
    expect_equal(trends$symbol, symbols[match(trends$gene, ids)])
    expect_equal(levels(plot(trends, "gene3")$data$gene), "gene3")
    expect_equal(unname(summarize_domains(object, group = "domain")$symbols), symbols)
    signatures <- list(A = tissue$markers[[1]], B = symbols[20:30])
    expect_match(enrich_domains(markers, signatures, min_size = 1)$genes, "^gene")
    named <- suppressMessages(name_domains(fit_quickly(object), signatures = signatures))
    expect_equal(domain_of(get_fit(named), tissue$domain, 1), "A")
  }

  given <- data.frame(paste0(ids, ".3"), symbols)
  markers <- domain_markers(tissue$counts, group = tissue$domain)
  expect_null(markers[["symbol"]])
  expect_in(levels(plot(markers, symbols = given)$data$gene), symbols)
  expect_error(plot(markers, symbols = c(a = "b")), class = "cantons_error_gene_ids")
  expect_error(domain_markers(spe, group = "domain", symbols = "gene_nam"), "gene_name")
})

test_that("genes that share a symbol, or have none, stay apart", {
  expect_equal(
    gene_titles(c("a", "b", "c", "d", "d"), c(a = "X", b = "X", d = "Y")),
    c("X (a)", "X (b)", "c", "Y", "Y")
  )
})
