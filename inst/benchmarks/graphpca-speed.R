# GraphPCA's time beside st-graphpca's fastest mode, and how near it comes to the machine's limits.
# The million cells are in million.R, which shares the peer's long run with find_domains().

visium <- read_section(sized("dlpfc_151673", "mpfc_bz5"))
cells <- large_section("135 genes", sized(1e5, 12000))
variable <- sort(utils::head(order(-Matrix::rowSums(visium$counts)), 3000))
scaled <- list(
  Visium = scale_section(with_counts(visium, visium$counts[variable, ])),
  MERFISH = scale_section(cells)
)

embedding <- over(data = names(scaled), fun = \(data) embedding_race(scaled[[data]], times = 3))
save_result(embedding, "graphpca-speed")

peer <- graphpca_peer_seconds(
  "pipeline", visium$counts, visium$coords,
  n_domains = nlevels(visium$domain)
)
methods <- list(run_graphpca = run_graphpca, find_domains = find_domains)
pipeline <- over(method = names(methods), container = containers, fun = \(method, container) {
  section <- contain(container, visium)
  c(seconds = seconds(fit_section(methods[[method]], section), times = 3), peer_seconds = peer)
})
save_result(pipeline, "graphpca-speed-pipeline")

# With few genes the work is dense products (half of the genes x genes matrix, then the scores),
# which arithmetic limits, and the solves, which memory limits. Without a graph only the products
# remain. Their rate is a floor, as the time also covers reading the input.
limits <- run_peer("limits")
products <- seconds(embed_scaled(scaled$MERFISH, lambda = 0), times = 3)
solves <- embedding$seconds[embedding$data == "MERFISH"] - products
size <- dim(scaled$MERFISH$counts)
save_result(name = "graphpca-speed-limits", data.frame(
  product_gflops = prod(size) * (size[1] + 2 * 50) / products / 1e9,
  machine_gflops = limits$gflops,
  solve_seconds = solves,
  seconds_for_one_pass_over_memory = 2 * 4 * size[2] * (size[1] + 50) / 1e9 / limits$gb_per_second
))

slowest <- tapply(pipeline$seconds, pipeline$method, max)[names(methods)]
save_targets(
  "graphpca-speed",
  target(paste("times faster, scaled,", embedding$data), embedding$speedup, at_least = c(10, 20)),
  target(paste("times faster, from counts,", names(methods)), peer / slowest, at_least = c(10, 2))
)
