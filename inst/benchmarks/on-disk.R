# find_domains() in memory and from an HDF5 file, beside one plain read of that file.

spots <- c("135 genes" = sized(2e5, 4000), "18,000 genes" = sized(7e4, 4000))

run <- function(section) {
  # One collection of R's garbage is a third of a run, so the median counts.
  time <- seconds(fit <- fit_section(find_domains, section), times = 3)
  list(seconds = time, domain = fit$domain)
}

costs <- over(kind = names(spots), fun = function(kind) {
  section <- large_section(kind, spots[[kind]])
  file <- withr::local_tempfile(fileext = ".h5")
  stored <- HDF5Array::writeTENxMatrix(section$counts, file, group = "counts", level = 1)
  runs <- lapply(list(section, with_counts(section, stored)), run)
  data.frame(
    spots = spots[[kind]], counts = c("in memory", "on disk"),
    seconds = vapply(runs, `[[`, 1, "seconds"),
    read_seconds = c(NA, seconds(methods::as(stored, "dgCMatrix"), times = 3)),
    agreement = ari(runs[[1]]$domain, runs[[2]]$domain)
  )
})
save_result(costs, "on-disk")

disk <- costs[costs$counts == "on disk", ]
allowed <- 1.5 * costs$seconds[costs$counts == "in memory"] + disk$read_seconds
save_targets(
  "on-disk",
  target(
    paste("time over 1.5 times that in memory plus a read,", disk$kind), disk$seconds / allowed,
    at_most = 1
  ),
  target(paste("ARI with the domains in memory,", disk$kind), disk$agreement, at_least = 0.98)
)
