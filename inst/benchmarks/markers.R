# domain_markers() beside Seurat's FindAllMarkers() with the same filters, and on a million cells.

race <- function(section) {
  section <- read_section(section)
  object <- as_seurat(subset_section(section, !is.na(section$domain)))
  object <- Seurat::NormalizeData(object, verbose = FALSE)
  SeuratObject::Idents(object) <- "domain"
  time <- seconds(ours <- domain_markers(object, group = "domain", min_pct = 0.25), times = 3)
  peer <- seconds(theirs <- Seurat::FindAllMarkers(
    object,
    min.pct = 0.25, logfc.threshold = 0.25, return.thresh = Inf, verbose = FALSE
  ))
  both <- merge(ours, theirs, by.x = c("domain", "gene"), by.y = c("cluster", "gene"))
  c(
    markers = nrow(ours), unshared = nrow(ours) + nrow(theirs) - 2 * nrow(both),
    p_value_gap = max(abs(both$p_value - both$p_val) / pmax(both$p_val, 1e-300)),
    log2_fc_gap = max(abs(both$log2_fc - both$avg_log2FC)),
    seconds = time, seurat_seconds = peer, speedup = peer / time
  )
}
floors <- sized(c(merfish_hypo_04 = 20, dlpfc_151673 = 100), c(mpfc_bz5 = 20))
races <- over(section = names(floors), fun = race)
save_result(races, "markers")

cells <- large_section("135 genes", sized(1e6, 6000))
fitting <- seconds(fit <- fit_section(find_domains, cells))
testing <- seconds(domain_markers(fit, data = cells$counts))

save_targets(
  "markers",
  target("markers that only one side finds", sum(races$unshared), at_most = 0),
  target("largest gap", max(races$p_value_gap, races$log2_fc_gap), at_most = 1e-6),
  target(paste("times faster than Seurat,", races$section), races$speedup, at_least = floors),
  target("a million cells, time over that of the fit", testing / fitting, at_most = 1)
)
