# GraphPCA: the paper's results on real sections, and its simulations beside plain PCA and NMF.

papers <- data.frame(
  section = c("dlpfc_151673", "mpfc_bz5", "mpfc_bz5"), truth = c("label", "label", "cell_type"),
  lambda = c(0.5, 0.5, 0.2), paper = c(0.536, 0.886, 0.436)
)[sized(1:3, 2:3), ]

# The authors' tutorials end with the neighbours' vote, which suits domains and not cell types.
paper_aris <- function(section, truth, lambda, ...) {
  section <- read_section(section)
  section$domain <- factor(section$spots[[truth]])
  score <- function(refine) section_ari(run_graphpca, section, lambda = lambda, refine = refine)
  data.frame(ari = score(FALSE), refined = score(TRUE))
}
papers <- cbind(papers, do.call(rbind, do.call(Map, c(paper_aris, papers))))
save_result(papers, "graphpca-paper")

# Weak markers, so that no method is at its ceiling and a setting's effect can be seen.
simulate <- function(seed, ...) {
  settings <- list(n_spots = sized(2000, 500), n_genes = 500, n_domains = 8, effect = 1)
  do.call(simulate_tissue, utils::modifyList(settings, list(seed = seed, ...)))
}
seeds <- sized(1:5, 1)

sweep_fit <- function(setting, values, argument = \(value, tissue) value) {
  scores <- over(value = values, seed = seeds, fun = function(value, seed) {
    tissue <- simulate(seed)
    changed <- stats::setNames(list(argument(value, tissue)), setting)
    c(ari = do.call(section_ari, c(list(run_graphpca, tissue), changed)))
  })
  data.frame(setting, stats::aggregate(ari ~ value, scores, mean))
}
graph_of <- function(method, tissue) {
  spatial_graph(tissue$coords, method, radius = if (method == "radius") 150)
}
save_result(name = "graphpca-settings", rbind(
  sweep_fit("lambda", c(0, 0.1, 0.2, 0.3, 0.5, 1, 2, 5)),
  sweep_fit("rank", c(5, 10, 20, 30, 50)),
  sweep_fit("features", c(50, 100, 200, 500)),
  sweep_fit("graph", c("knn", "mutual_knn", "radius", "delaunay", "snn"), graph_of)
))

sweep_tissue <- function(setting, values, make) {
  scores <- over(value = values, seed = seeds, fun = function(value, seed) {
    tissue <- make(value, seed)
    c(
      graphpca = section_ari(run_graphpca, tissue),
      pca = section_ari(run_graphpca, tissue, lambda = 0),
      nmf = section_ari(run_jgrnmf, tissue, alpha_spatial = 0, alpha_expression = 0)
    )
  })
  data.frame(setting, stats::aggregate(cbind(graphpca, pca, nmf) ~ value, scores, mean))
}
keep_spots <- function(share, seed) {
  tissue <- simulate(seed)
  subset_section(tissue, stats::runif(length(tissue$domain)) <= share)
}
save_result(name = "graphpca-tissues", rbind(
  sweep_tissue("depth", c(50, 150, 300, 500), \(x, seed) simulate(seed, depth = x)),
  sweep_tissue("noise", c(0, 0.5, 1, 2), \(x, seed) simulate(seed, noise = x)),
  sweep_tissue("share of spots", c(0.2, 0.4, 0.7, 1), keep_spots),
  sweep_tissue("dropout", c(0, 0.2, 0.4, 0.6), \(x, seed) simulate(seed, dropout = x))
))

tissue <- simulate(1, expected = TRUE)
log_normalised <- function(counts) log1p(1e4 * proportions(as.matrix(counts), 2))
error <- function(values) sqrt(mean((values - log_normalised(tissue$expected))^2))
fit <- fit_section(run_graphpca, tissue)
denoised <- denoise(fit, rownames(tissue$counts), "low_rank", data = tissue$counts)

domains <- papers[papers$truth == "label", ]
save_targets(
  "graphpca-accuracy",
  target(paste("ARI, refined,", domains$section), domains$refined, at_least = domains$paper - 0.04),
  target(
    "error of denoised values over that of counts",
    error(denoised) / error(log_normalised(tissue$counts)),
    at_most = 1
  )
)
