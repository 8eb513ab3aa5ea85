# Prints a stored benchmark table under a sentence on its method, for a chunk with results = "asis".
# `digest` shortens a long table.
show_result <- function(name, method, digest = identity) {
  file <- system.file("benchmarks", "results", paste0(name, ".csv"), package = "cantons")
  if (!nzchar(file)) {
    cat("\n\n*`", name, ".csv` is not stored in this version.*\n\n", sep = "")
    return(invisible())
  }
  table <- digest(utils::read.csv(file, check.names = FALSE))
  cat("\n\n", method, " (`", name, ".csv`)\n\n", sep = "")
  numeric <- vapply(table, is.numeric, logical(1))
  three_digits <- \(values) formatC(values, digits = 3, format = "fg", big.mark = ",")
  text <- replace(table, numeric, lapply(table[numeric], three_digits))
  text[is.na(table)] <- ""
  print(knitr::kable(text, align = ifelse(numeric, "r", "l"), row.names = FALSE))
}
