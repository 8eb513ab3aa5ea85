# find_domains(), with one setting for all data, beside GraphPCA and BANKSY on the labelled
# sections: with the true number of domains, a chosen number and a fixed one, and over seeds.

chosen <- sized(annotated_sections, c("mob_rep12", "mpfc_bz5"))
sections <- sapply(chosen, read_section, simplify = FALSE)

ours <- over(section = chosen, seed = sized(1:5, 1:2), fun = function(section, seed) {
  section <- sections[[section]]
  fit <- fit_section(find_domains, section, seed = seed)
  sure <- rank(fit$confidence, ties.method = "first") > length(fit$confidence) / 2
  c(
    ari = ari(fit$domain, section$domain),
    ari_confident_half = ari(fit$domain[sure], section$domain[sure])
  )
})
save_result(ours, "accuracy-seeds")

asked <- c("auto", sized(4:10, 6))
counted <- over(section = chosen, asked = asked, fun = function(section, asked) {
  section <- sections[[section]]
  fit <- fit_section(find_domains, section, n_domains = utils::type.convert(asked, as.is = TRUE))
  c(
    true = nlevels(section$domain), found = nlevels(fit$domain),
    ari = ari(fit$domain, section$domain)
  )
})
save_result(counted, "accuracy-number")

by_family <- function(scores, group) {
  t(sapply(split(scores, group), \(rows) family_means(rows$ari, rows$section)))
}
peers <- utils::read.csv(stored_path("accuracy-peers"))
peers <- by_family(peers[peers$section %in% chosen, ], ~setting)
numbers <- by_family(counted, paste("cantons, n_domains =", counted$asked))
given <- family_means(ours$ari, ours$section)
tuned <- apply(peers, 2, max)
table <- rbind(cantons = given, numbers, "best peer for each family" = tuned, peers)
means <- rowMeans(table, na.rm = TRUE)
save_result(data.frame(method = rownames(table), table, mean = means), "accuracy")

auto <- means[["cantons, n_domains = auto"]]
fixed <- setdiff(rownames(numbers), "cantons, n_domains = auto")
spread <- tapply(ours$ari, ours$section, \(values) diff(range(values)))
save_targets(
  "accuracy",
  target("mean ARI, true number of domains", means[["cantons"]], at_least = 0.63),
  target("lead over the tuned peer, worst family", min(given - tuned, na.rm = TRUE), at_least = 0),
  target("ARI lost by choosing the number", means[["cantons"]] - auto, at_most = 0.04),
  target("lead of the chosen number over the best fixed", auto - max(means[fixed]), at_least = 0),
  target("share of sections within 0.04 over seeds", mean(spread <= 0.04), at_least = 0.9),
  target(
    "ARI gained by the more confident half", mean(ours$ari_confident_half - ours$ari),
    at_least = 0.1
  )
)
