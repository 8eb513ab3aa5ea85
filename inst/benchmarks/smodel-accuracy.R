# SMODEL: its defaults, its robustness, the paper's ablation, and the published algorithm on the
# views and base clusterings that its authors ship.

authors <- read_modalities_of("sim_triple", stats::setNames(nm = paste0("smodel_view", 1:3)))
bases <- authors$spots[paste0("base", 1:6)]
best_two <- order(-vapply(bases, ari, 1, authors$domain))[1:2]
published <- variant_aris(
  run_smodel, authors,
  list("the two best bases" = list(base = bases[best_two]), "all six bases" = list(base = bases)),
  algorithm = "published", normalize = "none"
)
save_result(published, "smodel-published")

shuffle_spots <- function(values) `colnames<-`(values[, sample(ncol(values))], colnames(values))

ablate <- function(section) {
  # Each modality's own domains also serve as the good base clusterings.
  alone <- as.data.frame(lapply(stats::setNames(nm = names(section$counts)), function(modality) {
    fit_section(run_smodel, with_counts(section, section$counts[modality]))$domain
  }))
  random <- sample(nlevels(section$domain), nrow(alone), replace = TRUE)
  noisy <- with_counts(section, c(section$counts, shuffled = shuffle_spots(section$counts[[1]])))
  rbind(
    variant_aris(run_smodel, section, list(
      default = list(),
      "no graph" = list(lambda = 0),
      "no spatial graph" = list(beta = 1),
      "no ensemble graph" = list(beta = 0),
      "no element-wise weights" = list(element_weights = FALSE),
      "good bases" = list(base = alone),
      "good bases and a random one" = list(base = cbind(alone, random))
    )),
    # Components have no zeros to impute.
    if (is.null(section$normalize)) {
      variant_aris(run_smodel, section, list("with imputation" = list(impute = TRUE)))
    },
    data.frame(variant = paste(names(alone), "alone"), ari = vapply(alone, ari, 1, section$domain)),
    data.frame(variant = "a shuffled modality", ari = section_ari(run_smodel, noisy))
  )
}
floors <- sized(c(sim_triple = 0.98, p22_brain_atac = 0.5), c(sim_triple = 0.98))
sections <- list(sim_triple = read_triple(), p22_brain_atac = read_p22())
ablation <- over(section = names(floors), fun = \(section) ablate(sections[[section]]))
save_result(ablation, "smodel-ablation")

# For each section, the best ARI among the variants that match.
score <- function(pattern) {
  rows <- ablation[grepl(pattern, ablation$variant), ]
  tapply(rows$ari, rows$section, max)[names(floors)]
}
each <- function(figure) paste0(figure, ", ", names(floors))
rna_alone <- section_ari(run_smodel, read_section("mpfc_bz5"))
save_targets(
  "smodel-accuracy",
  target(each("ARI"), score("default"), at_least = floors),
  target("ARI, mpfc_bz5", rna_alone, at_least = 0.75),
  target(each("lead over one modality"), score("default") - score("alone"), at_least = 0),
  target(each("lost to a shuffled modality"), score("default") - score("shuffled"), at_most = 0.03),
  target(each("lost to a random base"), score("good bases$") - score("random"), at_most = 0.03)
)
