# The Python peers: st-graphpca, pybanksy and scikit-learn. The jobs are in peers.py.

# Runs a job on `x` (features x spots) and returns the peer's table. `...` are its settings.
run_peer <- function(job, x = NULL, coords = NULL, ...) {
  folder <- withr::local_tempdir()
  if (!is.null(x)) {
    write_matrix(x, file.path(folder, "x"))
  }
  if (!is.null(coords)) {
    write_matrix(t(coords), file.path(folder, "coords"))
  }
  settings <- c(...)
  arguments <- c(job, folder, sprintf("%s=%s", names(settings), settings))
  log <- file.path(folder, "log")
  status <- system2(
    Sys.getenv("CANTONS_PYTHON", "python3"),
    shQuote(c(bench_path("harness", "peers.py"), arguments)),
    stdout = log, stderr = log
  )
  if (status != 0) {
    stop("The peer failed:\n", paste(utils::tail(readLines(log), 20), collapse = "\n"))
  }
  utils::read.csv(file.path(folder, "result.csv"), check.names = FALSE)
}

write_matrix <- function(x, folder) {
  dir.create(folder)
  writeBin(dim(x), file.path(folder, "dim"))
  if (is.matrix(x)) {
    writeBin(as.double(x), file.path(folder, "x"))
  } else {
    for (slot in c("x", "i", "p")) writeBin(methods::slot(x, slot), file.path(folder, slot))
  }
}

# The seconds of GraphPCA's fastest mode for a job. Its exact mode inverts a spots x spots matrix,
# and past some thousands of spots only the compiled mode competes.
graphpca_peer_seconds <- function(job, x, coords, ...) {
  modes <- if (ncol(x) <= 10000) c("exact", "iterative", "accelerated") else "accelerated"
  min(vapply(modes, \(mode) run_peer(job, x, coords, mode = mode, ...)$seconds, numeric(1)))
}

# A section as the dense matrix that both sides of embedding_race() start from.
scale_section <- function(section) {
  values <- as.matrix(log1p(section$counts))
  values <- values - rowMeans(values)
  with_counts(section, values / pmax(sqrt(rowMeans(values^2)), 1e-12))
}

# GraphPCA's embedding with the peer's settings.
embed_scaled <- function(section, lambda = 0.5) {
  run_graphpca(
    section$counts,
    coords = section$coords, rank = 50, lambda = lambda, k_spatial = 7, normalize = "none",
    verbose = FALSE
  )
}

embedding_race <- function(section, times) {
  ours <- seconds(fit <- embed_scaled(section), times)
  peer <- graphpca_peer_seconds("embedding", section$counts, section$coords)
  list(
    spots = ncol(section$counts), genes = nrow(section$counts),
    converged = fit$convergence$converged,
    seconds = ours, peer_seconds = peer, speedup = peer / ours
  )
}
