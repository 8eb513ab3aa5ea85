# JGR-NMF: its defaults over seeds and containers, the paper's result and the paper's ablation.

floors <- sized(c(dlpfc_151673 = 0.53, dlpfc_151674 = 0.53, mpfc_bz5 = 0.8), c(mpfc_bz5 = 0.8))
sections <- sapply(names(floors), read_section, simplify = FALSE)

seeds <- over(
  section = names(floors), algorithm = c("constrained", "published"), seed = sized(1:4, 1:2),
  fun = \(section, ...) c(ari = section_ari(run_jgrnmf, sections[[section]], ...))
)
save_result(seeds, "jgrnmf-seeds")

variants <- list(
  "both graphs" = list(),
  "no graph" = list(alpha_spatial = 0, alpha_expression = 0),
  "spatial graph alone" = list(alpha_expression = 0),
  "expression graph alone" = list(alpha_spatial = 0),
  "spatial weight fixed at 1.5" = list(alpha_spatial = 1.5),
  "fixed neighbours" = list(sigma = NULL),
  "published algorithm" = list(algorithm = "published", alpha_spatial = 1.5),
  "the paper's settings for the embryo" = list(
    algorithm = "published", rank = 50, alpha_spatial = 0.1, alpha_expression = 0.6,
    k_spatial = 49, k_max = 52, sigma = 0.3
  )
)
ablation <- over(
  section = sized(c("seqfish_embryo2", "dlpfc_151673", "mpfc_bz5"), "mpfc_bz5"),
  fun = \(section) variant_aris(run_jgrnmf, read_section(section), variants)
)
ablation$paper <- ifelse(
  ablation$section == "seqfish_embryo2" & grepl("paper", ablation$variant), 0.448, NA
)
save_result(ablation, "jgrnmf-ablation")

domains <- lapply(containers, function(container) {
  unname(get_fit(fit_section(run_jgrnmf, contain(container, sections[[1]])))$domain)
})
defaults <- with(seeds[seeds$algorithm == "constrained", ], split(ari, section))[names(floors)]
save_targets(
  "jgrnmf-accuracy",
  target(paste("ARI,", names(floors)), vapply(defaults, `[`, 1, 1), at_least = floors),
  target(
    paste("range over seeds,", names(floors)), vapply(defaults, \(x) diff(range(x)), 1),
    at_most = 0.05
  ),
  target("distinct results from three containers", length(unique(domains)), at_most = 1)
)
