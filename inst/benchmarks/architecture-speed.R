# Time and memory of the six analyses of architecture, and Squidpy's neighbourhood enrichment.

measure_analysis <- function(analysis, path) {
  cells <- readRDS(path)
  loadNamespace("edgeR")
  counts <- cells$counts
  labelled <- \(fun, ...) fun(counts, ..., group = cells$domain)
  first <- levels(cells$domain)[[1]]
  cost(switch(analysis,
    domain_composition = labelled(domain_composition, cells$type),
    domain_contacts = labelled(domain_contacts, coords = cells$coords),
    domain_patches = labelled(domain_patches, coords = cells$coords),
    border_distance = labelled(border_distance, first, coords = cells$coords),
    "border_distance, 3D" = labelled(border_distance, first, coords = cells$stack),
    gradient_genes = gradient_genes(counts, cells$along, coords = cells$coords),
    "gradient_genes, 10 sections" = gradient_genes(counts, cells$along, sample = cells$sample),
    compare_domains = labelled(compare_domains, cells$treated, sample = cells$sample)
  ))
}

# Copies of a MERFISH section with 135 genes, with stand-ins for what else the analyses need.
annotated_cells <- function(n_cells) {
  cells <- large_section("135 genes", n_cells)
  cells$type <- factor(sample(20, n_cells, replace = TRUE))
  cells$sample <- cut(seq_len(n_cells), 10, labels = FALSE)
  cells$treated <- cells$sample > 5
  cells$stack <- cbind(cells$coords, z = 10 * sample(8, n_cells, replace = TRUE))
  cells$along <- unname(sin(cells$coords[, 1] / 300))
  cells
}

squidpy_seconds <- function(cells) {
  path <- withr::local_tempfile()
  writeBin(c(cells$coords, as.double(cells$domain)), path)
  script <- bench_path("harness", "neighbourhoods.py")
  python <- Sys.getenv("CANTONS_PYTHON", "python3")
  output <- system2(python, shQuote(c(script, path)), stdout = TRUE)
  stats::setNames(scan(text = utils::tail(output, 1), quiet = TRUE), c("graph", "enrichment"))
}

analyses <- c(
  "domain_composition", "domain_contacts", "domain_patches", "border_distance",
  "border_distance, 3D", "gradient_genes", "gradient_genes, 10 sections", "compare_domains"
)
sizes <- sized(c(250000, 1e6), c(6000, 12000))
times <- over(cells = sizes, fun = function(cells) {
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(annotated_cells(cells), path, compress = FALSE)
  over(analysis = analyses, fun = \(analysis) in_child(measure_analysis, analysis, path))
})
save_result(times, "architecture-speed")

largest <- times[times$cells == sizes[[2]], ]
peer <- squidpy_seconds(large_section("135 genes", sizes[[2]]))
ours <- largest$seconds[largest$analysis == "domain_contacts"]
save_result(
  data.frame(
    cells = sizes[[2]], seconds = ours, squidpy_graph_seconds = peer[["graph"]],
    squidpy_enrichment_seconds = peer[["enrichment"]]
  ),
  "architecture-speed-squidpy"
)

growth <- largest$seconds / times$seconds[times$cells == sizes[[1]]] / (sizes[[2]] / sizes[[1]])
save_targets(
  "architecture-speed",
  target(paste("seconds at a million cells,", analyses), largest$seconds, at_most = 3),
  target("most GB beyond the input", max(largest$extra_gb), at_most = 1),
  target("worst growth of the time per cell", max(growth), at_most = 1.5),
  target("times faster than Squidpy's graph and enrichment", sum(peer) / ours, at_least = 5)
)
