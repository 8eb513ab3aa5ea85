# find_domains(), with one setting for all data, on every labelled section and beside the peers:
# given the number of domains and choosing it, with a second modality, and by confidence.

chosen <- sized(annotated_sections, c("imc_spleen002", "lymph_a1_adt", "mob_rep12", "mpfc_bz5"))
seeds <- sized(1:3, 1)

# A spot is right if its label is the commonest in its domain. Tenths hold equally many spots.
by_tenth <- function(fit, truth) {
  known <- !is.na(truth)
  domain <- fit$domain[known]
  commonest <- max.col(table(domain, truth[known]), "first")
  right <- commonest[domain] == as.integer(truth[known])
  confidence <- fit$confidence[known]
  tenth <- ceiling(10 * rank(confidence, ties.method = "random") / sum(known))
  stats::aggregate(data.frame(confidence, right), list(tenth = tenth), mean)
}

# Ten rows, one for each tenth of the confidence, that repeat the scores of the whole fits.
score_section <- function(section, seed) {
  given <- fit_section(find_domains, section, seed = seed)
  auto <- fit_section(find_domains, section, n_domains = "auto", seed = seed)
  data.frame(
    true = nlevels(section$domain), found = nlevels(auto$domain),
    given = ari(given$domain, section$domain), auto = ari(auto$domain, section$domain),
    by_tenth(given, section$domain)
  )
}
tenths <- over(section = chosen, fun = function(section) {
  section <- read_annotated(section)
  over(seed = seeds, fun = \(seed) score_section(section, seed))
})
runs <- tenths[tenths$tenth == 1, c("section", "seed", "true", "found", "given", "auto")]
save_result(runs, "accuracy-seeds")

confidence <- over(tenth = 1:10, fun = function(tenth) {
  rows <- tenths[tenths$tenth == tenth, ]
  vapply(rows[c("confidence", "right")], mean_over_families, 1, rows$section)
})
save_result(confidence, "accuracy-confidence")

ours <- sapply(runs[c("true", "found", "given", "auto")], family_means, runs$section)
reference <- utils::read.csv(bench_path("peers-by-family.csv"), row.names = "family")
scores <- stats::na.omit(cbind(ours, reference[rownames(ours), ]))
means <- colMeans(scores)
shown <- rbind(scores, mean = replace(means, c("true", "found"), NA))
save_result(data.frame(family = rownames(shown), shown), "accuracy")

p22 <- read_p22()
parts <- list(RNA = "rna", "RNA and ATAC" = c("rna", "atac"))
joint <- over(modalities = names(parts), seed = seeds, fun = function(modalities, seed) {
  used <- with_counts(p22, p22$counts[parts[[modalities]]])
  c(ari = section_ari(find_domains, used, seed = seed))
})
save_result(joint, "accuracy-modalities")
p22_ari <- tapply(joint$ari, joint$modalities, mean)

brain <- c("baristaseq", "dlpfc", "merfish", "mob", "mpfc", "osmfish")
many <- c("brca", "starmapplus")
spread <- tapply(runs$given, runs$section, \(values) diff(range(values)))
save_targets(
  "accuracy",
  target("mean ARI, given the number", means[["given"]], at_least = 0.57),
  target("lead over the best peers", means[["given"]] - means[["peer_best"]], at_least = 0),
  target("families under the median peer", sum(scores$given < scores$peer_median), at_most = 0),
  target(
    paste("lost since e8d7d72,", brain), scores[brain, "cantons_e8d7d72"] - scores[brain, "given"],
    at_most = 0.02
  ),
  target("ARI, brca", scores["brca", "given"], at_least = 0.62),
  target("ARI, p22_brain_atac", p22_ari[["RNA and ATAC"]], at_least = 0.5),
  target("gained from ATAC", p22_ari[["RNA and ATAC"]] - p22_ari[["RNA"]], at_least = 0),
  target("lost by choosing the number", means[["given"]] - means[["auto"]], at_most = 0.04),
  target(
    paste("share kept when choosing the number,", many),
    scores[many, "auto"] / scores[many, "given"],
    at_least = 0.7
  ),
  target("share of sections within 0.04 over seeds", mean(spread <= 0.04), at_least = 0.9)
)
