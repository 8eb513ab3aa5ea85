# Whether the domains of find_domains() lead to known biology: myelin in the white matter, and a
# pseudotime that follows the cortical layers.

# The fitted domain with most of the spots that bear `label`.
domain_of <- function(fit, section, label) {
  names(which.max(table(fit$domain[section$domain == label])))
}

# `layers` are the labels in their order, from the start.
layer_correlation <- function(fit, section, layers) {
  pseudotime <- domain_trajectory(fit, start = domain_of(fit, section, layers[1]))$pseudotime
  stats::cor(pseudotime, match(section$domain, layers), method = "spearman", use = "complete.obs")
}

dlpfc <- read_section("dlpfc_151673")
dlpfc_fit <- fit_section(find_domains, dlpfc)
markers <- domain_markers(dlpfc_fit, data = dlpfc$counts)
white_matter <- domain_of(dlpfc_fit, dlpfc, "WM")
raised <- markers[markers$domain == white_matter & markers$log2_fc > 0, ]
myelin <- c(MBP = "ENSG00000197971", PLP1 = "ENSG00000123560", MOBP = "ENSG00000168314")

terms <- enrich_domains(markers, "GO", ontology = "BP")
myelination <- terms[terms$domain == white_matter & terms$term == "myelination", ]

mpfc <- read_section("mpfc_bz5")
save_targets(
  "biology",
  target(
    "MBP, PLP1 and MOBP among the white matter's top 20",
    sum(myelin %in% utils::head(raised$gene, 20)),
    at_least = 1
  ),
  target("adjusted p of myelination", myelination$p_adjusted[1], at_most = 0.05),
  target(
    "Spearman of pseudotime and layer, dlpfc_151673",
    layer_correlation(dlpfc_fit, dlpfc, rev(levels(dlpfc$domain))),
    at_least = 0.8
  ),
  target(
    "Spearman of pseudotime and layer, mpfc_bz5",
    layer_correlation(fit_section(find_domains, mpfc), mpfc, levels(mpfc$domain)),
    at_least = 0.8
  )
)
