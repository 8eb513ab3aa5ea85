# find_domains() without each of its steps, on the real sections and on simulated layouts.

variants <- list(
  "the whole recipe" = list(),
  "a fixed unit of smoothing" = list(unit = 0.25),
  "no grain graph" = list(grain = FALSE),
  "no pooled view" = list(pooled = FALSE),
  "no NMF view" = list(nmf = FALSE),
  "neither of those views" = list(pooled = FALSE, nmf = FALSE),
  "no sharp view" = list(sharp = FALSE),
  "one base, no consensus" = list(bases = 1),
  "no surplus clusters to merge" = list(surplus = 1)
)
layouts <- expand.grid(
  layout = c("layers", "blobs", "follicles", "rare"), resolution = c("spot", "cell"),
  stringsAsFactors = FALSE
)
simulated <- Map(
  \(layout, resolution) simulate_tissue(2500, 200, 5, layout, resolution, effect = 1.5, seed = 11),
  layouts$layout, layouts$resolution
)
real <- lapply(sized(annotated_sections, "mpfc_bz5"), read_section)

accuracy <- function(section, variant) {
  run <- new_run()
  study <- open_study(section$counts, section$coords, NULL, NULL, NULL, NULL, NULL, run)
  n_domains <- nlevels(droplevels(section$domain))
  recipe <- utils::modifyList(full_recipe, variant)
  fit <- suppressMessages(fit_domains(study, n_domains, NULL, NULL, "cantons", run, recipe))
  score_domains(fit$domain, section$domain)$ari
}

rows <- lapply(variants, function(variant) {
  ari <- vapply(real, accuracy, numeric(1), variant)
  sections <- sized(annotated_sections, "mpfc_bz5")
  data.frame(
    t(family_means(ari, sections)),
    mean = mean_over_families(ari, sections),
    simulated = mean(vapply(simulated, accuracy, numeric(1), variant))
  )
})
save_result(cbind(variant = names(variants), do.call(rbind, unname(rows))), "ablation-find-domains")
