# Rscript tools/demo.R PICTURE [SPACE_RANGER_FOLDER]
# Finds the domains of a Visium section, or of simulated tissue, and draws them.

library(cantons)

read_counts <- function(path) {
  if (dir.exists(path)) {
    part <- function(name) list.files(path, paste0("^", name), full.names = TRUE)[1]
    return(Seurat::ReadMtx(part("matrix"), part("barcodes"), part("features")))
  }
  counts <- Seurat::Read10X_h5(path)
  if (is.list(counts)) counts[["Gene Expression"]] else counts
}

read_space_ranger <- function(folder) {
  if (dir.exists(file.path(folder, "outs"))) {
    folder <- file.path(folder, "outs")
  }
  if (dir.exists(file.path(folder, "binned_outputs"))) {
    # Visium HD: the coarsest bins.
    bins <- list.files(file.path(folder, "binned_outputs"), "^square_[0-9]+um$")
    folder <- file.path(folder, "binned_outputs", max(bins))
  }
  found <- list.files(folder, "(filtered|raw)_feature_bc_matrix([.]h5)?$", full.names = TRUE)
  if (length(found) == 0 || !dir.exists(file.path(folder, "spatial"))) {
    cli::cli_abort(call = NULL, c(
      "{.envvar DATA} must be a Space Ranger output folder.",
      x = "{.file {folder}} lacks {.file spatial} or {.file filtered_feature_bc_matrix.h5}."
    ))
  }
  # In the order of the alphabet, filtered counts come before raw ones.
  counts <- read_counts(c(found[endsWith(found, ".h5")], found)[1])
  image <- Seurat::Read10X_Image(file.path(folder, "spatial"))
  spots <- intersect(colnames(counts), SeuratObject::Cells(image))
  if (length(spots) < 2) {
    cli::cli_abort("{.file {folder}} has no counts for the spots on its tissue.", call = NULL)
  }
  section <- SeuratObject::CreateSeuratObject(counts[, spots], assay = "Spatial")
  section[["section"]] <- image[spots]
  section
}

arguments <- commandArgs(trailingOnly = TRUE)
picture <- arguments[1]
if (length(arguments) > 1) {
  fit <- get_fit(find_domains(read_space_ranger(path.expand(arguments[2]))))
} else {
  tissue <- simulate_tissue()
  fit <- find_domains(tissue$counts, coords = tissue$coords)
  ari <- score_domains(fit, tissue$domain)$ari
  cli::cli_inform("Adjusted Rand index against the simulated domains: {round(ari, 2)}")
}
print(summary(fit))
ggplot2::ggsave(picture, plot_domains(fit), width = 7, height = 6, dpi = 150, bg = "white")
cli::cli_inform("The domains are drawn in {.file {normalizePath(picture)}}.")
