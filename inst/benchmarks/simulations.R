# find_domains() away from layered sections: on simulated tissue of every layout, on other
# modalities, and in choosing the number of domains. The package's plain methods are the yardstick.

# JGR-NMF and GraphPCA take one modality: they get each in turn, and their best counts.
method_aris <- function(section) {
  modalities <- if (is.list(section$counts)) section$counts else list(rna = section$counts)
  best_alone <- function(method) {
    alone <- \(name) section_ari(method, with_counts(section, modalities[name]))
    max(vapply(names(modalities), alone, 1))
  }
  c(
    find_domains = section_ari(find_domains, section),
    jgrnmf = if (min(modalities[[1]]) >= 0) best_alone(run_jgrnmf) else NA,
    graphpca = best_alone(run_graphpca),
    smodel = section_ari(run_smodel, section)
  )
}

layouts <- over(
  layout = sized(c("layers", "blobs", "follicles", "rare"), "follicles"),
  resolution = c("spot", "cell"), seed = sized(1:3, 1),
  fun = \(...) method_aris(simulate_tissue(sized(3000, 600), n_domains = 5, effect = 1, ...))
)
save_result(layouts, "simulations-layouts")

cases <- list(
  sim_triple = read_triple(),
  lymph_a1_adt = read_modalities_of("lymph_a1_adt", c(adt = "adt")),
  "follicles of 30 cells" = simulate_tissue(3000, layout = "follicles", resolution = "cell"),
  p22_brain_atac = read_p22()
)
others <- over(case = names(cases), fun = \(case) method_aris(cases[[case]]))
save_result(others, "simulations-modalities")

numbers <- over(
  layout = c("layers", "blobs"), resolution = sized(c("spot", "cell"), "spot"),
  n_domains = sized(c(2:6, 8, 10, 12, 14, 16), c(2, 8)),
  fun = function(...) {
    tissue <- simulate_tissue(sized(4000, 1000), n_genes = 400, ...)
    fit <- fit_section(find_domains, tissue, n_domains = "auto")
    c(found = nlevels(fit$domain), ari = ari(fit$domain, tissue$domain))
  }
)
save_result(numbers, "simulations-number")

best_plain <- apply(others[c("jgrnmf", "graphpca", "smodel")], 1, max, na.rm = TRUE)
save_targets(
  "simulations",
  target(
    paste("behind the best plain method,", others$case), best_plain - others$find_domains,
    at_most = 0.03
  ),
  target("largest error in the number", max(abs(numbers$found - numbers$n_domains)), at_most = 1)
)
