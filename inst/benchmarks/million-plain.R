# find_domains() on a million cells x 135 genes, beside the quickest plain pipeline in scikit-learn.

plain_cost <- function(section) {
  folder <- withr::local_tempdir()
  write_matrix(section$counts, file.path(folder, "x"))
  write_matrix(t(section$coords), file.path(folder, "coords"))
  printed <- system2(
    Sys.getenv("CANTONS_PYTHON", "python3"),
    shQuote(c(bench_path("harness", "plain.py"), folder, nlevels(section$domain))),
    stdout = TRUE
  )
  labels <- readBin(file.path(folder, "labels"), "integer", length(section$domain))
  c(seconds = as.numeric(printed), extra_gb = NA, ari = ari(labels, section$domain))
}

section <- large_section("135 genes", sized(1e6, 12000))
# Single runs vary by a fifth, so the three take turns, and the medians count.
turns <- replicate(sized(3, 1), rbind(
  "plain pipeline" = plain_cost(section),
  "find_domains, number given" = fit_cost(find_domains, section),
  "find_domains, auto" = fit_cost(find_domains, section, n_domains = "auto")
))
costs <- apply(turns, 1:2, stats::median)
save_result(data.frame(method = rownames(costs), costs), "million-plain")

times <- costs[, "seconds"]
save_targets(
  "million-plain",
  target("times faster than the plain pipeline", times[[1]] / times[[2]], at_least = 1),
  target("GB beyond the input", costs[2, "extra_gb"], at_most = 1),
  target("time of auto over that of a given number", times[[3]] / times[[2]], at_most = 1.25)
)
