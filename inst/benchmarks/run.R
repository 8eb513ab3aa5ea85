# Rscript inst/benchmarks/run.R [NAME ...], from the root of the checkout, as `make bench` does.
# Runs the named scripts, or all, each in an R process of its own.

scripts <- tools::file_path_sans_ext(list.files("inst/benchmarks", "[.]R$"))
scripts <- setdiff(scripts, c("run", "setup"))
chosen <- commandArgs(trailingOnly = TRUE)
if (length(chosen) == 0) {
  # The peers' accuracy is stored, and is measured again only on request.
  chosen <- setdiff(scripts, "accuracy-peers")
}
if (!all(chosen %in% scripts)) {
  stop("ONLY must name some of: ", toString(scripts), call. = FALSE)
}
if (!dir.exists(Sys.getenv("CANTONS_DATA"))) {
  stop("CANTONS_DATA must name the sections' folder: see inst/benchmarks/README.md.", call. = FALSE)
}

# These pin OpenBLAS to an older kernel, which would slow the peers and the dense baselines.
Sys.unsetenv(c("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"))

succeeds <- function(name) {
  cat("\n==", name, "\n")
  code <- sprintf('source("inst/benchmarks/%s.R")', c("setup", name))
  time <- system.time(status <- system2("Rscript", paste("-e", shQuote(code))))
  cat(sprintf("\n== %s took %.0f s\n", name, time[["elapsed"]]))
  status == 0
}

failed <- chosen[!vapply(chosen, succeeds, NA)]
if (length(failed) > 0) {
  stop("These benchmarks failed: ", toString(failed), call. = FALSE)
}
