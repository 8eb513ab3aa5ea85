# Later calls read an object as its fit did.

tissue <- plain_tissue()

with_coarse_assay <- function() {
  object <- as_seurat(tissue)
  scrambled <- `colnames<-`(tissue$counts[, shuffled(240)], colnames(tissue$counts))
  object[["Other"]] <- SeuratObject::CreateAssay5Object(scrambled)
  object
}

test_that("predict() keeps the fit's layer", {
  object <- Seurat::NormalizeData(as_seurat(tissue), verbose = FALSE)
  object <- find_domains(object, 3, layer = "data", normalize = "none")
  expect_identical(get_fit(object)$reading$layer, "data")
  expect_gt(mean(predict(get_fit(object), object)$cantons_domain == object$cantons_domain), 0.97)
  expect_cantons_error(predict(get_fit(object), as_seurat(tissue)), "unknown_name", "layer")
})

test_that("later calls keep the fit's assay when the default changes", {
  object <- quick_fit(with_coarse_assay())
  moved <- SeuratObject::`DefaultAssay<-`(object, value = "Other")
  expect_identical(domain_markers(moved), domain_markers(object))
  expect_identical(denoise(moved), denoise(object))
  expect_identical(summarize_domains(moved), summarize_domains(object))
  expect_identical(predict(get_fit(object), moved)$graphpca_domain, object$graphpca_domain)
})

test_that("counts are found under another name, unless the user chose among several assays", {
  fit <- get_fit(quick_fit(seurat_with(tissue, "VisiumV2", assay = "Spatial"), assay = "Spatial"))
  expect_identical(unname(predict(fit, as_seurat(tissue))$graphpca_domain), fit$domain)
  expect_identical(predict(fit, as_spe(tissue))$graphpca_domain, fit$domain)
  expect_cantons_error(predict(fit, with_coarse_assay()), "modalities", "`assay`")
})

test_that("markers follow the fit's layer, and pseudobulk sums still take its counts", {
  object <- Seurat::NormalizeData(as_seurat(tissue), scale.factor = 100, verbose = FALSE)
  object <- quick_fit(object, layer = "data", normalize = "none")
  markers <- \(...) suppressMessages(domain_markers(object, ...))
  expect_identical(markers(), markers(layer = "data"))
  expect_equal(sum(summarize_domains(object)$counts), sum(tissue$counts))
})

test_that("predict() keeps the columns of positions, sections and batches", {
  pair <- plain_tissue(n_sections = 2)
  object <- seurat_with(pair)
  object[[c("east", "north", "slide", "run")]] <- data.frame(
    east = pair$coords[, 1], north = pair$coords[, 2], slide = pair$sample, run = "a"
  )
  fit <- get_fit(quick_fit(object, coords = c("east", "north"), sample = "slide", batch = "run"))
  expect_identical(fit$params$batch, "run")
  again <- get_fit(predict(fit, object))
  expect_identical(again[c("sample", "batch", "reading")], fit[c("sample", "batch", "reading")])
})

test_that("a fit with a graph of the user's predicts only with one", {
  graph <- 5 * spatial_graph(tissue$coords, k = 20)
  fit <- quick_fit(tissue$counts, coords = tissue$coords, graph = graph)
  expect_cantons_error(predict(fit, tissue$counts, tissue$coords), "graph")
  again <- predict(fit, tissue$counts, tissue$coords, graph = graph, batch = FALSE)
  expect_close(again$embedding, fit$embedding, 1e-3)
})
