# Rust kernels for the statistics that R reports.

# Per feature and group: list(rank_sum, detected, total, ties) of x / divisor[spot].
rank_sums <- function(modality, divisor, group, threads) {
  spots <- which(!is.na(group))
  call_core(
    "rank_sums",
    modality = subset_modality(modality, spots), divisor = as.double(divisor[spots]),
    group = group[spots], n_groups = nlevels(group), run = new_run(threads = threads)
  )
}

mean_silhouette <- function(embedding, group, threads) {
  call_core(
    "silhouette",
    points = as_double(embedding), group = group, n_groups = nlevels(group),
    run = new_run(threads = threads)
  )
}
