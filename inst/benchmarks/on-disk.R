# 500,000 bins x 18,000 genes, in memory and from an HDF5 file.

in_memory <- large_section("18,000 genes", sized(5e5, 4000))
file <- tempfile(fileext = ".h5")
stored <- HDF5Array::writeTENxMatrix(in_memory$counts, file, group = "counts", level = 1)
on_disk <- with_counts(in_memory, stored)

methods <- list(find_domains = find_domains, graphpca = run_graphpca)
run <- function(method, section) {
  used <- cost(fit <- fit_section(method, section))
  list(cost = c(used, peak_gb = process_gb("VmHWM")), domain = fit$domain)
}

costs <- over(method = names(methods), fun = function(method) {
  runs <- lapply(list(in_memory, on_disk), \(section) in_child(run, methods[[method]], section))
  data.frame(
    counts = c("in memory", "on disk"),
    do.call(rbind, lapply(runs, `[[`, "cost")),
    ari = vapply(runs, \(run) ari(run$domain, in_memory$domain), 1),
    agreement = ari(runs[[1]]$domain, runs[[2]]$domain)
  )
})
save_result(costs, "on-disk")

disk <- costs[costs$counts == "on disk", ]
save_targets(
  "on-disk",
  target(paste("peak GB of the whole process,", disk$method), disk$peak_gb, at_most = 2),
  target(paste("ARI with the domains in memory,", disk$method), disk$agreement, at_least = 0.98)
)
