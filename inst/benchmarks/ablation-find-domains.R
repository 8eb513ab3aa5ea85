# find_domains() without each of its steps, on the real sections and on simulated layouts.

# Each variant stands in for some of the package's own definitions.
tuned <- \(...) list(tuning = utils::modifyList(tuning, list(...)))
variants <- list(
  "all steps" = tuned(),
  "a fixed unit of smoothing" = list(smoothing_unit = \(...) 0.25),
  "no grain graph" = list(grain_graph = \(study, scores, graph, ...) graph),
  "no pooled counts and no NMF" = list(count_parts = \(...) NULL),
  "no NMF" = tuned(factor_weight = 0),
  "no sharp picture" = list(choose_picture = \(...) "broad"),
  "one base, no consensus" = tuned(bases = 1),
  "no surplus clusters to merge" = tuned(surplus = 1)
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

for (name in unique(unlist(lapply(variants, names)))) unlockBinding(name, asNamespace("cantons"))
accuracy <- function(section, variant) {
  rlang::local_bindings(!!!variant, .env = asNamespace("cantons"))
  suppressMessages(section_ari(find_domains, section))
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
