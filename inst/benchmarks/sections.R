# Pairs of sections: fitted together, predicted from one another, and with one of them damaged.

# The mean of each section's own ARI, and the ARI of both at once, which needs labels that match.
joint_aris <- function(method, pair) {
  both <- end_to_end(pair)
  domain <- fit_section(method, both)$domain
  each <- mapply(ari, split(domain, both$sample), split(both$domain, both$sample))
  list(each = mean(each), pooled = ari(domain, both$domain))
}

# A third of the counts, with each gene scaled by a random factor around that.
with_batch_effect <- function(section) {
  share <- pmin(1, stats::rlnorm(nrow(section$counts), sdlog = 0.5) / 3)
  with_counts(section, thin_counts(section$counts, share))
}

without_largest_domain <- function(section) {
  subset_section(section, !section$domain %in% names(which.max(table(section$domain))))
}

scores <- over(pair = sized(names(section_pairs), "mPFC"), fun = function(pair) {
  pair <- lapply(section_pairs[[pair]], read_section)
  fits <- lapply(pair, fit_section, method = find_domains)
  predicted_ari <- function(fit, section) {
    ari(predict(fit, section$counts, coords = section$coords)$domain, section$domain)
  }
  c(
    graphpca_alone = mean(vapply(pair, section_ari, 1, method = run_graphpca)),
    graphpca_together = joint_aris(run_graphpca, pair)$each,
    alone = mean(mapply(\(fit, section) ari(fit$domain, section$domain), fits, pair)),
    predicted = mean(mapply(predicted_ari, fits, rev(pair))),
    together = joint_aris(find_domains, pair),
    batch = joint_aris(find_domains, list(pair[[1]], with_batch_effect(pair[[2]]))),
    cut = joint_aris(find_domains, list(pair[[1]], without_largest_domain(pair[[2]])))
  )
})
save_result(scores, "sections")

each_pair <- function(figure) paste0(figure, ", ", scores$pair)
save_targets(
  "sections",
  target(
    "GraphPCA's gain from fitting together", mean(scores$graphpca_together - scores$graphpca_alone),
    at_least = 0
  ),
  target(each_pair("lost by predicting"), scores$alone - scores$predicted, at_most = 0.1),
  target(
    each_pair("lost to a batch effect"), scores$together.pooled - scores$batch.pooled,
    at_most = 0.05
  ),
  target(
    each_pair("lost to labels that differ, one domain cut"), scores$cut.each - scores$cut.pooled,
    at_most = 0.05
  )
)
