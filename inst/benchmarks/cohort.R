# A cohort on two worker processes: GraphPCA's domains beside those from memory, and the workers'
# memory as the cohort grows.

cells <- sized(5e4, 3000)
sizes <- sized(c(4, 16), c(2, 4))
folder <- tempfile()
dir.create(folder)
files <- file.path(folder, paste0("section", seq_len(max(sizes)), ".rds"))
tile <- read_section("merfish_hypo_04")
for (file in files) saveRDS(as_spe(tile_section(tile, cells)), file, compress = FALSE)
n_domains <- nlevels(tile$domain)

costs <- over(sections = sizes, fun = function(sections) {
  files <- files[seq_len(sections)]
  workers <- parallelly::makeClusterPSOCK(2, rscript_libs = .libPaths())
  withr::defer(parallel::stopCluster(workers))
  future::plan(future::cluster, workers = workers, gc = FALSE)
  withr::defer(future::plan(future::sequential))

  time <- seconds(fit <- run_graphpca(cohort(files), n_domains, verbose = FALSE))
  objects <- run_graphpca(lapply(files, readRDS), n_domains, verbose = FALSE)
  c(
    cells = sections * cells, seconds = time,
    worker_peak_gb = max(unlist(parallel::clusterCall(workers, process_gb, "VmHWM"))),
    agreement = ari(fit$domain, read_result(objects)$domain)
  )
})
save_result(costs, "cohort")

save_targets(
  "cohort",
  target("ARI with the domains in memory", min(costs$agreement), at_least = 0.98),
  target(
    "a worker's memory, larger cohort over smaller",
    costs$worker_peak_gb[2] / costs$worker_peak_gb[1],
    at_most = 1.25
  )
)
