# find_domains() with a few of its constants changed so that one step falls away: on the first
# section of each family, given the number of domains, with one seed. The two largest are left out.

variants <- list(
  "all steps" = list(),
  "no compression of outliers" = list(temper_width = 1e6),
  "no division by length" = list(temper_radial = 0),
  "no pooling of counts" = list(pool_share = 0),
  "a ladder a quarter as wide" = list(ladder_span = 4),
  "an eighth of the bases" = list(bases = 12),
  "no surplus clusters to merge" = list(surplus = 1)
)
kept <- sized(setdiff(names(families), c("spleen", "starmapplus")), c("imc", "mpfc"))
sections <- lapply(families[kept], \(members) read_annotated(members[[1]]))

scores <- over(variant = names(variants), fun = function(variant) {
  changed <- utils::modifyList(tuning, variants[[variant]])
  testthat::local_mocked_bindings(tuning = changed, .package = "cantons")
  aris <- vapply(sections, section_ari, 1, method = find_domains)
  c(mean = mean(aris), aris)
})
save_result(scores, "ablation-find-domains")
