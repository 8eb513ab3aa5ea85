# A Seurat object from the list that simulate_tissue() makes.
simulated_seurat <- function(tissue) {
  rlang::check_installed("Seurat", version = "5.4.0", call = user_call())
  object <- SeuratObject::CreateSeuratObject(tissue$counts, meta.data = simulated_metadata(tissue))
  if (!is.null(tissue$expected)) {
    SeuratObject::LayerData(object, "expected") <- tissue$expected
  }
  modalities <- simulated_modalities(tissue)
  for (name in names(modalities)) {
    object[[name]] <- SeuratObject::CreateAssay5Object(modalities[[name]])
  }
  sections <- split(as.data.frame(tissue$coords), simulated_sample(tissue), drop = TRUE)
  object@images <- Map(blank_visium_image, sections, names(sections))
  object
}

# A Visium image is also a field of view, so SpatialDimPlot() and ImageDimPlot() both take it.
blank_visium_image <- function(coords, name, pixels = 50) {
  extent <- 1.05 * max(coords)
  diameter <- 0.6 * extent / sqrt(nrow(coords))
  scale <- pixels / extent
  methods::new(
    methods::getClass("VisiumV2", where = asNamespace("Seurat")),
    boundaries = list(centroids = SeuratObject::CreateCentroids(coords, radius = diameter)),
    assay = "RNA", key = SeuratObject::Key(name, quiet = TRUE),
    image = array(1, c(pixels, pixels, 3)),
    scale.factors = Seurat::scalefactors(diameter, diameter, hires = scale, lowres = scale),
    coords_x_orientation = "horizontal"
  )
}
