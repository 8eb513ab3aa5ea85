# find_domains() away from layered sections: on simulated tissue of every layout, on other
# modalities, and in choosing the number of domains. The package's plain methods are the yardstick.

methods <- list(
  find_domains = find_domains, jgrnmf = run_jgrnmf, graphpca = run_graphpca, smodel = run_smodel
)
method_aris <- function(section, names = base::names(methods)) {
  aris <- lapply(methods, \(method) NA_real_)
  replace(aris, names, lapply(methods[names], section_ari, section))
}

layouts <- over(
  layout = sized(c("layers", "blobs", "follicles", "rare"), "follicles"),
  resolution = c("spot", "cell"), seed = sized(1:3, 1),
  fun = \(...) method_aris(simulate_tissue(sized(3000, 600), n_domains = 5, effect = 1, ...))
)
save_result(layouts, "simulations-layouts")

# JGR-NMF takes one matrix of counts, so it sits out where there are several or they are signed.
unrestricted <- setdiff(names(methods), "jgrnmf")
cases <- list(
  sim_triple = \() method_aris(read_triple(), unrestricted),
  lymph_a1_adt = \() method_aris(read_modalities_of("lymph_a1_adt", c(adt = "adt"))),
  "follicles of 30 cells" = function() {
    method_aris(simulate_tissue(3000, layout = "follicles", resolution = "cell"))
  },
  p22_brain_atac = \() method_aris(read_p22(), unrestricted)
)
others <- over(case = sized(names(cases), "sim_triple"), fun = \(case) cases[[case]]())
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

best_plain <- apply(others[setdiff(names(methods), "find_domains")], 1, max, na.rm = TRUE)
save_targets(
  "simulations",
  target(
    paste("behind the best plain method,", others$case), best_plain - others$find_domains,
    at_most = 0.03
  ),
  target("largest error in the number", max(abs(numbers$found - numbers$n_domains)), at_most = 1)
)
