# The time of find_domains() over the number of domains.

sections <- list(
  "1,000 simulated spots" = simulate_tissue(1000), MERFISH = read_section("merfish_hypo_04")
)
invisible(fit_section(find_domains, sections[[1]]))
numbers <- c(10, 80, sized(200, NULL))
times <- over(section = names(sections), n_domains = numbers, fun = function(section, n_domains) {
  c(seconds = seconds(fit_section(find_domains, sections[[section]], n_domains), times = 3))
})
save_result(times, "many-domains")

growth <- times$seconds[times$n_domains == 80] / times$seconds[times$n_domains == 10]
save_targets(
  "many-domains", target(paste("80 domains over 10,", names(sections)), growth, at_most = 8)
)
