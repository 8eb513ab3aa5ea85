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

# The object that read10xVisium() makes of raw Space Ranger output. That function also needs
# DropletUtils, for the counts alone.
read_visium_spe <- function(sections) {
  need_package("SpatialExperiment")
  objects <- lapply(sections, function(section) {
    outs <- data_path("vendor", "spatialexperiment_10xVisium", section, "outs")
    raw <- \(file) file.path(outs, "raw_feature_bc_matrix", file)
    counts <- as_sparse(Matrix::readMM(raw("matrix.mtx")))
    features <- utils::read.delim(raw("features.tsv"), header = FALSE)[[1]]
    dimnames(counts) <- list(features, readLines(raw("barcodes.tsv")))
    pixels <- c("pxl_row_in_fullres", "pxl_col_in_fullres")
    spots <- utils::read.csv(
      file.path(outs, "spatial", "tissue_positions_list.csv"),
      header = FALSE, row.names = 1,
      col.names = c("barcode", "in_tissue", "array_row", "array_col", pixels)
    )
    spots$in_tissue <- as.logical(spots$in_tissue)
    shared <- intersect(colnames(counts), rownames(spots))
    SpatialExperiment::SpatialExperiment(
      assays = list(counts = counts[, shared]), colData = spots[shared, ], sample_id = section,
      spatialCoordsNames = rev(pixels),
      imgData = SpatialExperiment::readImgData(file.path(outs, "spatial"), section)
    )
  })
  do.call(SingleCellExperiment::cbind, objects)
}
