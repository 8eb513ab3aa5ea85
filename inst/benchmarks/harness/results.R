# Tables of results, and the quick mode.

bench_path <- function(...) file.path("inst", "benchmarks", ...)

# `make bench QUICK=1` runs every script on little data, to show that it works.
is_quick <- function() nzchar(Sys.getenv("CANTONS_QUICK"))

sized <- function(full, quick) if (is_quick()) quick else full

stored_path <- function(name) bench_path("results", paste0(name, ".csv"))

# Calls `fun` on every combination of the vectors in `...`, the first varying slowest, and binds
# the named values or data frames that it returns to those combinations.
over <- function(..., fun) {
  grid <- rev(expand.grid(rev(list(...)), stringsAsFactors = FALSE))
  rows <- lapply(seq_len(nrow(grid)), function(row) {
    case <- as.list(grid[row, , drop = FALSE])
    data.frame(case, as.list(do.call(fun, case)), check.names = FALSE)
  })
  do.call(rbind, rows)
}

# Prints a table and writes it into results/. A quick run's figures are only printed.
save_result <- function(table, name) {
  decimal <- vapply(table, \(column) is.double(column) && any(column %% 1 != 0, na.rm = TRUE), NA)
  table[decimal] <- lapply(table[decimal], signif, digits = 4)
  withr::local_options(scipen = 3, width = 160)
  cat("\n", name, "\n", sep = "")
  print(table, row.names = FALSE)
  if (!is_quick()) {
    utils::write.csv(table, stored_path(name), row.names = FALSE, na = "")
  }
}

# Rows of a table that sets measured figures against the project's targets.
target <- function(figure, value, at_least = NA, at_most = NA) {
  met <- !is.na(value) & (is.na(at_least) | value >= at_least) & (is.na(at_most) | value <= at_most)
  data.frame(figure, value = as.double(value), at_least, at_most, met, row.names = NULL)
}

save_targets <- function(name, ...) save_result(rbind(...), paste0(name, "-targets"))
