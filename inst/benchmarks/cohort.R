# find_domains() on a cohort, in this process and on two workers, beside its sections in memory.

cells <- sized(5e4, 3000)
files <- file.path(tempdir(), paste0("section", 1:4, ".rds"))
tile <- read_section("merfish_hypo_04")
for (file in files) saveRDS(as_spe(tile_section(tile, cells)), file, compress = FALSE)

# Runs in a process of its own. Each load leaves a line in a file, wherever it happens.
measure <- function(sections, files, n_domains) {
  log <- tempfile()
  load <- function(file) {
    cat(file, "\n", file = log, append = TRUE)
    readRDS(file)
  }
  loadNamespace("SpatialExperiment")
  if (sections == "a cohort on two workers") {
    workers <- parallelly::makeClusterPSOCK(2, rscript_libs = .libPaths())
    withr::defer(parallel::stopCluster(workers))
    parallel::clusterCall(workers, lapply, c("cantons", "SpatialExperiment"), requireNamespace)
    future::plan(future::cluster, workers = workers)
  }
  x <- if (sections == "in memory") lapply(files, load) else cohort(files, load)
  used <- cost(result <- find_domains(x, n_domains, verbose = FALSE))
  loads <- length(readLines(log)) / length(files)
  list(cost = c(used, loads = loads), domain = get_fit(result)$domain)
}

ways <- c("in memory", "a cohort in this process", "a cohort on two workers")
runs <- lapply(ways, \(way) in_child(measure, way, files, nlevels(tile$domain)))
costs <- data.frame(
  sections = ways, cells = length(files) * cells, do.call(rbind, lapply(runs, `[[`, "cost")),
  agreement = vapply(runs, \(run) ari(run$domain, runs[[1]]$domain), 1)
)
save_result(costs, "cohort")

slowdown <- costs$seconds[-1] / costs$seconds[1]
save_targets(
  "cohort",
  target("ARI with the domains in memory", min(costs$agreement), at_least = 0.98),
  target("loads of each section", max(costs$loads), at_most = 3),
  target(paste("time over that in memory,", ways[-1]), slowdown, at_most = 2)
)
