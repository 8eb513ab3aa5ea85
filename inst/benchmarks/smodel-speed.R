# SMODEL's time beside the paper's algorithm on dense matrices in R, and its growth with the spots.

two_modalities <- function(n_spots) {
  tissue <- simulate_tissue(n_spots, n_genes = 500, n_domains = 6, modalities = "adt")
  with_counts(tissue, list(rna = tissue$counts, adt = tissue$adt))
}

# Both sides get the same normalised views and base clusterings.
tissue <- two_modalities(sized(5000, 400))
tissue$counts <- lapply(tissue$counts, \(x) scale_section(list(counts = x))$counts)
base <- as.data.frame(lapply(rep(tissue$counts, 3), \(view) stats::kmeans(t(view), 6, 50)$cluster))
ours <- function(algorithm) {
  seconds(times = 3, {
    fit_section(run_smodel, tissue, base = base, normalize = "none", algorithm = algorithm)
  })
}
times <- c(
  cantons = ours("constrained"),
  "cantons, published" = ours("published"),
  "dense R" = seconds(dense_smodel(tissue$counts, tissue$coords, base, 6))
)
save_result(data.frame(method = names(times), seconds = times), "smodel-speed")

growth <- over(spots = sized(c(2e4, 2e5), c(1000, 2000)), fun = function(spots) {
  fit_cost(run_smodel, two_modalities(spots))
})
save_result(growth, "smodel-speed-growth")

save_targets(
  "smodel-speed",
  target("times faster than dense R", times[["dense R"]] / times[["cantons"]], at_least = 50),
  target("GB beyond the input, 200,000 spots", growth$extra_gb[2], at_most = 2),
  target("growth in time, ten times the spots", growth$seconds[2] / growth$seconds[1], at_most = 12)
)
