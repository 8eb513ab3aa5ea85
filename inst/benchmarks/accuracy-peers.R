# GraphPCA and BANKSY, in twelve settings, on 13 of the labelled sections: the part of the
# comparison in peers-by-family.csv that can be run again from here.

chosen <- c(
  unlist(families[c("baristaseq", "dlpfc", "merfish", "mob", "mpfc", "osmfish")]),
  paste0("her2st_", c("A1", "G2", "H1"))
)
scores <- over(section = sized(sort(unname(chosen)), "mob_rep12"), fun = function(section) {
  section <- read_section(section)
  labels <- run_peer("domains", section$counts, section$coords, n_domains = nlevels(section$domain))
  data.frame(setting = names(labels), ari = vapply(labels, ari, numeric(1), section$domain))
})
save_result(scores, "accuracy-peers")
