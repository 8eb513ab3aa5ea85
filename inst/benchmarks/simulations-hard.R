# find_domains() choosing the number on hard simulated tissue: many regions, small structures, fine
# bins and artefacts. Each seed draws it anew. The small structure of a tissue is its last domain.

cells <- sized(1, 0.05)
artefacts <- c("gradient", "edge", "fields", "stripes")
each_of <- function(values, name, make) {
  stats::setNames(lapply(values, \(value) \() make(value)), sprintf(name, values))
}
organs <- each_of(c(40, 60), "organ of %d regions", \(n) organ_tissue(60000 * cells, n))
small <- list(vessels = \() vessel_tissue(40000 * cells), nest = \() nest_tissue(3e5 * cells))
bins <- each_of(c(2, 4, 8, 16), "bins of %d um", \(bin) binned_tissue(sized(960, 320), bin))
layered <- each_of(artefacts, "layers under %s", \(kind) artefact_tissue(1e4 * cells, kind, 5))
blank <- each_of(artefacts, "%s, no biology", \(kind) artefact_tissue(1e4 * cells, kind, 1))
blank[["gradient on shuffled Visium spots"]] <- function() {
  section <- read_section("dlpfc_151673")
  along <- rank(section$coords[, "x"]) / nrow(section$coords)
  by_spot <- Matrix::t(section$counts[, sample(length(along))])
  counts <- Matrix::t(thin_counts(by_spot, 5^-along))
  colnames(counts) <- rownames(section$coords)
  list(counts = counts, coords = section$coords, domain = gl(1, length(along)))
}
makers <- c(organs, small, bins, layered, blank)

hard <- over(tissue = names(makers), seed = sized(1:3, 1), fun = function(tissue, seed) {
  section <- withr::with_seed(seed, makers[[tissue]]())
  true <- nlevels(section$domain)
  auto <- fit_section(find_domains, section, n_domains = "auto", seed = seed)$domain
  small_f1 <- \(labels) best_f1(labels, section$domain == true)
  is_small <- tissue %in% names(small)
  given <- if (is_small) fit_section(find_domains, section, seed = seed)$domain
  c(
    spots = length(auto), true = true, found = nlevels(auto),
    ari = if (true > 1) ari(auto, section$domain) else NA,
    f1 = if (is_small) small_f1(auto) else NA,
    f1_given = if (is_small) small_f1(given) else NA
  )
})
save_result(hard, "simulations-hard")

over_seeds <- function(column, tissues, summary = mean) {
  tapply(hard[[column]], hard$tissue, summary)[tissues]
}
hard_ari <- function(tissues, at_least) {
  target(paste("ARI,", names(tissues)), over_seeds("ari", names(tissues)), at_least)
}
save_targets(
  "simulations-hard",
  hard_ari(organs, 0.85),
  target("F1, vessels, given the number", over_seeds("f1_given", "vessels"), at_least = 0.6),
  target("lowest F1, nest", over_seeds("f1", "nest", min), at_least = 0.5),
  hard_ari(bins, 0.95),
  hard_ari(layered, 0.9),
  target(paste("most domains,", names(blank)), over_seeds("found", names(blank), max), at_most = 1)
)
