# From 100,000 cells to a million: every method's time, memory and accuracy, beside st-graphpca.

methods <- list(
  find_domains = find_domains, jgrnmf = run_jgrnmf, graphpca = run_graphpca, smodel = run_smodel
)
sizes <- sized(c(1e5, 1e6), c(6000, 12000))
sections <- lapply(sizes, large_section, kind = "135 genes")

costs <- over(method = names(methods), cells = sizes, fun = function(method, cells) {
  fit_cost(methods[[method]], sections[[match(cells, sizes)]])
})
save_result(costs, "million")

race <- embedding_race(scale_section(sections[[2]]), times = 3)
save_result(as.data.frame(race), "million-graphpca")

tile <- large_section("135 genes", ncol(read_section("merfish_hypo_04")$counts))
large <- data.frame(costs[costs$cells == sizes[2], ], row.names = "method")
growth <- large$seconds / costs$seconds[costs$cells == sizes[1]]
save_targets(
  "million",
  target("GraphPCA, times faster than the peer", race$speedup, at_least = 20),
  target("GraphPCA, GB beyond the input", large["graphpca", "extra_gb"], at_most = 1.5),
  target(
    "find_domains, time over the peer's embedding",
    large["find_domains", "seconds"] / race$peer_seconds,
    at_most = 0.5
  ),
  target("find_domains, GB beyond the input", large["find_domains", "extra_gb"], at_most = 3),
  target(
    "find_domains, ARI below that of one tile",
    section_ari(find_domains, tile) - large["find_domains", "ari"],
    at_most = 0.03
  ),
  target(paste("growth in time,", names(methods)), growth, at_most = 12)
)
