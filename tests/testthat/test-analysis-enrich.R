genes <- paste0("g", 1:100)
markers <- data.frame(
  domain = rep(c("a", "b"), c(12, 5)), gene = genes[c(1:12, 51:55)],
  log2_fc = c(rep(1, 10), -1, rep(1, 6)), p_adjusted = c(1:11 / 1000, 0.5, 1:5 / 1000)
)
sets <- list(
  early = c(genes[c(1:6, 11:20)], "g1", "untested"), late = genes[50:70], far = genes[91:95]
)

test_that("p-values equal Fisher's, and are adjusted over all sets", {
  enrichment <- enrich_domains(markers, sets, genes)
  expect_equal(paste(enrichment$domain, enrichment$term), c("a early", "b late"))
  fisher <- function(top, set) {
    fisher.test(genes %in% top, genes %in% set, alternative = "greater")$p.value
  }
  expected <- c(fisher(genes[1:10], sets$early), fisher(genes[51:55], sets$late))
  expect_equal(log(enrichment$p_value), log(expected))
  expect_equal(log(enrichment$p_adjusted), log(3 * expected))
  expect_equal(enrichment$set_size, c(16, 21))
  expect_equal(enrichment$fold_enrichment[[1]], (6 / 10) / (16 / 100))
  expect_equal(enrichment$genes[[1]], toString(genes[1:6]))
})

test_that("the limits on markers and sets apply", {
  two <- enrich_domains(markers[17:1, ], sets, genes, n_top = 2)
  expect_equal(two$genes, c("g1, g2", "g51, g52"))
  expect_equal(enrich_domains(markers, sets, genes, max_size = 20)$term, "early")
  expect_error(enrich_domains(markers, sets, genes, min_size = 50), "min_size")
  markers$p_adjusted[markers$domain == "b"] <- 1
  expect_message(enrich_domains(markers, sets, genes), '"b"', class = "cantons_message_skipped")
  expect_error(enrich_domains(markers[0, ], sets, genes), class = "cantons_error_no_markers")
})

test_that("the universe is the tested genes, also after subset()", {
  tissue <- simulate_tissue(200, 100, 3)
  found <- domain_markers(tissue$counts, group = tissue$domain)
  enrichment <- enrich_domains(subset(found, log2_fc > 0), tissue$markers)
  expect_equal(enrichment, enrich_domains(found, tissue$markers, rownames(tissue$counts)))
  best <- enrichment[!duplicated(enrichment$domain), ]
  expect_equal(best$term, as.character(best$domain))
  expect_error(enrich_domains(markers, sets), "universe")
})

test_that("ids that match nothing are shown beside each other", {
  expect_error(
    enrich_domains(markers, list(myelin = c("MBP", "PLP1", "MOBP")), genes), "MBP.*g1",
    class = "cantons_error_gene_ids"
  )
  expect_error(enrich_domains(markers, sets, toupper(genes)), "g1.*G1")
  expect_error(enrich_domains(markers, unname(sets), genes), "gene_sets")
  expect_error(enrich_domains(markers[-2], sets, genes), "gene")
})
