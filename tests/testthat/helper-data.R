# Public sections are not part of the package. CANTONS_DATA names the folder that holds them.
data_path <- function(...) {
  folder <- Sys.getenv("CANTONS_DATA")
  testthat::skip_if_not(dir.exists(folder), "CANTONS_DATA does not name a folder")
  file.path(folder, ...)
}

# A section in the shape of simulate_tissue()'s list, with all of its annotation as `spots`.
read_section <- function(name, matrix = "counts") {
  spots <- utils::read.csv(data_path(name, "spots.csv"), na.strings = "")
  features <- if (matrix == "counts") "features.tsv" else paste0(matrix, "_features.tsv")
  counts <- as_sparse(Matrix::readMM(data_path(name, paste0(matrix, ".mtx.gz"))))
  dimnames(counts) <- list(readLines(data_path(name, features)), spots$barcode)
  coords <- cbind(x = as.double(spots$x), y = as.double(spots$y))
  rownames(coords) <- spots$barcode
  list(counts = counts, coords = coords, domain = factor(spots$label), spots = spots)
}
