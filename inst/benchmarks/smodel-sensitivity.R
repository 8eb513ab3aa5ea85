# How SMODEL's accuracy moves with its settings, and as the counts get sparser.

sections <- list(sim_triple = read_triple(), p22_brain_atac = read_p22())

sweep_setting <- function(setting, values, names = base::names(sections), ...) {
  shared <- list(...)
  grid <- over(section = sized(names, names[1]), value = values, fun = function(section, value) {
    changed <- stats::setNames(list(value), setting)
    c(ari = do.call(section_ari, c(list(run_smodel, sections[[section]]), changed, shared)))
  })
  data.frame(setting, grid)
}

sparsity <- over(section = "sim_triple", value = c(0.2, 0.5, 0.8, 0.9), fun = \(section, value) {
  section <- sections[[section]]
  thinned <- lapply(section$counts, thin_counts, share = 1 - value)
  c(ari = section_ari(run_smodel, with_counts(section, thinned)))
})

save_result(name = "smodel-sensitivity", rbind(
  sweep_setting("lambda", c(0.1, 0.3, 1, 3, 10, 30)),
  sweep_setting("beta", c(0.1, 0.3, 0.5, 0.7, 0.9)),
  sweep_setting("k_spatial", c(3, 6, 12, 24)),
  sweep_setting("anchors", c(20, 40, 60, 100), "sim_triple", algorithm = "published"),
  data.frame(setting = "share of counts lost", sparsity)
))
