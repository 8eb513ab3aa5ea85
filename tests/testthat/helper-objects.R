# Real objects from a list with `counts`, `coords`, `domain` and perhaps `sample`, `adt`, `atac`.
as_seurat <- function(tissue) {
  need_package("Seurat")
  simulated_seurat(tissue)
}

as_spe <- function(tissue) {
  need_package("SpatialExperiment")
  simulated_spe(tissue)
}

small_tissue <- function(...) simulate_tissue(n_spots = 240, n_genes = 60, n_domains = 3, ...)

# The spots `keep` of such a list.
take_spots <- function(tissue, keep) {
  tissue$counts <- tissue$counts[, keep]
  tissue$coords <- tissue$coords[keep, ]
  tissue$domain <- tissue$domain[keep]
  tissue$sample <- tissue$sample[keep]
  tissue
}

# Seurat warns of each check that it skips in its own subset().
quietly <- function(expr) suppressWarnings(expr, classes = "validationWarning")

unfinished <- function(expr) suppressWarnings(expr, classes = "cantons_warning_unconverged")

shuffled <- function(n) withr::with_seed(1, sample(n))

# A Seurat object with no image, or with one of the kinds that seurat_image() makes.
seurat_with <- function(tissue, kind = NULL, counts = tissue$counts, assay = "RNA") {
  need_package("Seurat")
  object <- SeuratObject::CreateSeuratObject(counts, assay = assay)
  if (!is.null(kind)) {
    coords <- tissue$coords[shuffled(nrow(tissue$coords)), ]
    object@images <- list(slice = seurat_image(coords, kind, assay))
  }
  object
}

image_kinds <- c(
  "VisiumV1", "VisiumV2", "old VisiumV2", "centroids", "segmentation", "compact segmentation",
  "SlideSeq"
)

seurat_image <- function(coords, kind, assay = "RNA") {
  table <- as.data.frame(coords)
  squares <- data.frame(
    x = rep(table$x, each = 5) + c(-1, 1, 1, -1, -1),
    y = rep(table$y, each = 5) + c(-1, -1, 1, 1, -1),
    cell = rep(rownames(table), each = 5)
  )
  fov <- \(boundary) SeuratObject::CreateFOV(list(cells = boundary), assay = assay, key = "slice_")
  if (kind == "old VisiumV2") {
    table[] <- table[2:1]
  }
  visium <- blank_visium_image(table, "slice")
  visium@assay <- assay
  switch(kind,
    VisiumV1 = methods::new("VisiumV1",
      assay = assay, key = "slice_", image = visium@image, scale.factors = visium@scale.factors,
      coordinates = data.frame(
        tissue = 1, row = 0, col = 0, imagerow = table$y, imagecol = table$x,
        row.names = rownames(table)
      )
    ),
    VisiumV2 = visium,
    "old VisiumV2" = `attr<-`(visium, "coords_x_orientation", NULL),
    centroids = fov(SeuratObject::CreateCentroids(table)),
    segmentation = fov(SeuratObject::CreateSegmentation(squares)),
    "compact segmentation" = fov(SeuratObject::CreateSegmentation(squares, compact = TRUE)),
    SlideSeq = methods::new("SlideSeq", assay = assay, key = "slice_", coordinates = table)
  )
}
