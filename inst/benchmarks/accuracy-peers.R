# GraphPCA and BANKSY, in twelve settings, on every labelled section. accuracy.R reads this table,
# which changes only when the peers do.

scores <- over(section = sized(annotated_sections, "mob_rep12"), fun = function(section) {
  section <- read_section(section)
  labels <- run_peer("domains", section$counts, section$coords, n_domains = nlevels(section$domain))
  data.frame(setting = names(labels), ari = vapply(labels, ari, numeric(1), section$domain))
})
save_result(scores, "accuracy-peers")
