# GraphPCA and JGR-NMF with the strength of smoothing read from the data, which is their default,
# beside the fixed strengths that suit the papers' spots.

real <- sized(c(families$merfish, families$mpfc, "osmfish", "dlpfc_151673"), "mpfc_bz5")
sections <- c(sapply(real, read_section, simplify = FALSE), list(
  "simulated follicles" = simulate_tissue(3000, layout = "follicles", resolution = "cell"),
  "simulated shallow spots" = simulate_tissue(2000, 500, n_domains = 8, effect = 1, depth = 50)
))
scores <- over(section = names(sections), fun = function(section) {
  score <- \(method, ...) section_ari(method, sections[[section]], ...)
  c(
    graphpca_auto = score(run_graphpca), graphpca_0.5 = score(run_graphpca, lambda = 0.5),
    jgrnmf_auto = score(run_jgrnmf), jgrnmf_1.5 = score(run_jgrnmf, alpha_spatial = 1.5)
  )
})
save_result(scores, "smoothing")
