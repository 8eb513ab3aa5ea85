# The kinds of input that users bring, each through every fitting function.


clear_tissue <- function(...) small_tissue(effect = 3, mixing = 0.1, ...)
tissue <- clear_tissue()
counts <- tissue$counts
coords <- tissue$coords
table <- as.data.frame(coords)
order <- shuffled(240)
pair <- clear_tissue(n_sections = 2)

with_coords <- function(tissue, coords) replace(tissue, "coords", list(coords))
with_counts <- function(tissue, counts) replace(tissue, "counts", list(counts))

# Runs `code` as one test for each fitting function. It may call `fit()`, which returns what the
# function does, and `domains()`, which returns the labels.
test_fitters <- function(description, code) {
  code <- substitute(code)
  for (fitter in fitting_functions) {
    fit <- function(x, ..., n_domains = 3) get(fitter)(x, n_domains = n_domains, ...)
    domains <- function(x, ...) read_result(suppressMessages(fit(x, ...)))$domain
    scope <- rlang::env(fitter = fitter, fit = fit, domains = domains)
    eval(call("test_that", paste0(fitter, "(): ", description), code), scope)
  }
}

expect_recovers <- function(domains, truth, ari = 0.7) {
  testthat::expect_false(anyNA(domains))
  testthat::expect_gt(score_domains(domains, truth)$ari, ari)
}

expect_refusal <- function(call, text) testthat::expect_error(call, text, class = "cantons_error")

# Positions ----

test_fitters("every container and kind of image gives the same domains", {
  clean <- domains(counts, coords = coords)
  expect_recovers(clean, tissue$domain)
  expect_identical(domains(as_spe(tissue)), clean)
  for (kind in image_kinds) {
    expect_identical(domains(seurat_with(tissue, kind)), clean, label = kind)
  }
})

test_fitters("subset(), merge() and RenameCells() change nothing", {
  object <- seurat_with(pair, "VisiumV2")
  halves <- lapply(split(colnames(object), pair$sample), \(cells) quietly(object[, cells]))
  first <- take_spots(pair, 1:240)
  clean <- domains(first$counts, coords = first$coords)
  expect_identical(domains(halves[[1]]), clean)
  expect_identical(domains(SeuratObject::RenameCells(halves[[1]], add.cell.id = "a")), clean)
  expect_identical(
    domains(suppressWarnings(merge(halves[[1]], halves[[2]]))),
    domains(pair$counts, coords = pair$coords, sample = pair$sample)
  )
})

test_fitters("positions can be named, and must exist", {
  object <- seurat_with(tissue)
  expect_refusal(fit(object), "coords = ")
  object[[c("east", "north")]] <- stats::setNames(table, c("east", "north"))
  embedding <- `colnames<-`(coords, c("at_1", "at_2"))
  object[["where"]] <- SeuratObject::CreateDimReducObject(embedding, assay = "RNA")
  clean <- domains(counts, coords = coords)
  expect_identical(domains(object, coords = c("east", "north")), clean)
  expect_identical(domains(object, coords = "where"), clean)
  expect_refusal(fit(object, coords = c("east", "east")), "east")
})

test_fitters("units, origin and handedness do not matter", {
  clean <- domains(counts, coords = coords)
  moves <- list(
    millimetres = coords / 1000, pixels = coords * 7.3, far = coords + 1e8,
    mirrored = cbind(-coords[, 1], coords[, 2])
  )
  for (move in names(moves)) {
    expect_identical(domains(as_spe(with_coords(tissue, moves[[move]]))), clean, label = move)
  }
})

test_fitters("a table of positions is matched by name, whatever its types", {
  need_package("tibble")
  clean <- domains(counts, coords = coords)
  text <- tibble::tibble(barcode = rownames(table), x = paste(table$x), y = factor(table$y))
  expect_identical(domains(seurat_with(tissue), coords = text[order, ]), clean)
  expect_identical(domains(as_spe(tissue), coords = table[order, ]), clean)
  expect_refusal(fit(counts, coords = `rownames<-`(table, paste0("other", 1:240))), "spot1")
  expect_refusal(fit(as_spe(with_coords(tissue, replace(coords, 7, NA)))), "spot7")
  expect_refusal(fit(counts, coords = replace(coords, 7, Inf)), "spot7")
})

test_fitters("a third axis is used", {
  upright <- cbind(x = table$x, y = 0, z = table$y)
  expect_identical(domains(as_spe(with_coords(tissue, upright))), domains(counts, coords = coords))
})

test_fitters("shared positions, a line, a grid, strays and separate pieces all work", {
  height <- rank(as.integer(tissue$domain), ties.method = "first") - 1
  layouts <- list(
    shared = round(coords / 250),
    line = cbind(x = height, y = 0),
    grid = cbind(x = height %% 10, y = height %/% 10),
    strays = coords + c(1e5, -1e5, 1e6, double(237)),
    pieces = coords + cbind(1e5 * (table$x > 800), 0)
  )
  for (layout in layouts) {
    expect_recovers(domains(as_spe(with_coords(tissue, layout))), tissue$domain, 0.5)
  }
})

test_fitters("spots off the tissue get NA, with a message", {
  spe <- as_spe(tissue)
  spe$in_tissue <- seq_len(240) > 30
  on_tissue <- take_spots(tissue, 31:240)
  clean <- domains(on_tissue$counts, coords = on_tissue$coords)
  for (object in list(spe, seurat_with(on_tissue, "VisiumV2", counts))) {
    suppressMessages(expect_message(fitted <- fit(object), "30 spots.*off the tissue"))
    expect_identical(read_result(fitted)$domain, clean[c(rep(NA, 30), 1:210)])
  }
})

test_that("an exact grid favours no direction", {
  grid <- as.matrix(expand.grid(x = 1:15, y = 1:15))
  neighbours <- which(spatial_graph(grid * 8, k = 6)[, 113] > 0)
  expect_equal(nrow(grid[neighbours, ]), 8)
  expect_equal(colMeans(grid[neighbours, ]), grid[113, ])
})

test_that("a radius that connects nothing is refused, with the spacing", {
  expect_refusal(spatial_graph(as_seurat(tissue), "radius", radius = 2), "100")
})

# Sections ----

test_that("no edge joins two sections, unless `sample` makes them one", {
  for (object in list(as_seurat(pair), as_spe(pair))) {
    expect_identical(sum(spatial_graph(object)[1:240, 241:480]), 0)
    expect_gt(sum(spatial_graph(object, sample = rep("slide", 480))[1:240, 241:480]), 0)
  }
})

test_fitters("sections that overlap stay apart, even with the same barcodes", {
  pair$coords[241:480, "y"] <- 1800 - pair$coords[241:480, "y"]
  clean <- domains(pair$counts, coords = pair$coords, sample = pair$sample)
  expect_recovers(clean, pair$domain)
  expect_identical(domains(as_seurat(pair)), clean)
  expect_identical(domains(`colnames<-`(as_spe(pair), rep(colnames(counts), 2))), clean)
})

test_fitters("stitched slides and cropped views are one section", {
  clean <- domains(counts, coords = coords)
  stitched <- as_seurat(c(tissue, list(sample = factor(table$x > 800, labels = c("a", "b")))))
  expect_identical(domains(stitched, sample = "orig.ident"), clean)
  cropped <- seurat_with(tissue, "centroids")
  cropped@images$zoom <- seurat_image(coords[table$x < 600 & table$y < 600, ], "centroids")
  expect_identical(domains(cropped), clean)
})

test_fitters("a list of sections' matrices points to `sample` and cohort()", {
  sections <- list(a = pair$counts[, 1:240], b = pair$counts[, 241:480])
  expect_refusal(fit(sections, coords = pair$coords), "sample.*cohort")
})

test_fitters("a tiny section works beside a large one", {
  large <- simulate_tissue(1500, 60, 3, effect = 3, n_sections = 2)
  large <- take_spots(large, c(1:1500, 1500 + seq(1, 1500, by = 150)))
  expect_recovers(domains(as_spe(large)), large$domain)
})

test_fitters("domains follow the tissue across depths and gene sets", {
  sections <- lapply(split(1:480, pair$sample), take_spots, tissue = pair)
  thin <- sections[[2]]$counts[55:1, ]
  thin@x <- withr::with_seed(1, as.double(stats::rbinom(length(thin@x), thin@x, 0.3)))
  objects <- list(as_seurat(sections[[1]]), as_seurat(with_counts(sections[[2]], thin)))
  expect_recovers(domains(objects), pair$domain)
  expect_recovers(domains(suppressWarnings(merge(objects[[1]], objects[[2]]))), pair$domain)
})

# Counts ----

test_fitters("raw counts are found in any assay", {
  clean <- domains(counts, coords = coords)
  v3 <- seurat_with(tissue, "VisiumV1", SeuratObject::CreateAssayObject(counts), "Mine")
  expect_identical(domains(v3), clean)
  sct <- suppressMessages(suppressWarnings(Seurat::SCTransform(v3, "Mine", verbose = FALSE)))
  expect_identical(domains(sct), clean)
  layered <- as_seurat(tissue)
  layered[["RNA"]] <- suppressMessages(split(layered[["RNA"]], rep(c("b", "a"), 120)))
  expect_identical(domains(layered), clean)
})

test_fitters("cells outside the assay get NA", {
  object <- as_seurat(tissue)
  object[["Coarse"]] <- SeuratObject::CreateAssay5Object(counts[, 31:240])
  clean <- domains(counts[, 31:240], coords = coords)
  expect_identical(domains(object, assay = "Coarse"), clean[c(rep(NA, 30), 1:210)])
})

test_fitters("the class and the names of the matrix do not matter", {
  need_package("HDF5Array")
  clean <- domains(counts, coords = coords)
  dense <- as.matrix(counts)
  forms <- list(
    dense = dense, integer = `storage.mode<-`(dense, "integer"), table = as.data.frame(dense),
    triplets = methods::as(counts, "TsparseMatrix"), rows = methods::as(counts, "RsparseMatrix"),
    delayed = DelayedArray::DelayedArray(counts),
    on_disk = HDF5Array::writeHDF5Array(dense, withr::local_tempfile()),
    unnamed = unname(dense), repeated = `rownames<-`(counts, rep(letters[1:20], 3))
  )
  for (form in names(forms)) {
    expect_identical(domains(forms[[form]], coords = coords), clean, label = form)
  }
})

test_fitters("empty spots are labelled from their neighbours, and counted", {
  empty <- order[1:12]
  counts[, empty] <- 0
  object <- as_spe(with_counts(tissue, counts))
  suppressMessages(expect_message(fitted <- fit(object), "12 spots"))
  expect_recovers(read_result(fitted)$domain, tissue$domain)
  expect_recovers(read_result(fitted)$domain[empty], tissue$domain[empty], 0.4)
})

test_fitters("binary and fractional counts work", {
  peaks <- clear_tissue(modalities = "atac")$atac > 0
  binary <- domains(peaks * 1, coords = coords)
  expect_recovers(binary, tissue$domain)
  expect_identical(domains(peaks, coords = coords), binary)
  expect_identical(domains(as.matrix(peaks), coords = coords), binary)
  volume <- withr::with_seed(1, stats::runif(240, 0.5, 1.5))
  expect_recovers(domains(sweep(as.matrix(counts), 2, volume, "/"), coords = coords), tissue$domain)
})

test_fitters("constant genes, and fewer genes than asked for, work", {
  padded <- rbind(as.matrix(counts), zero = 0, constant = 3)
  expect_recovers(domains(padded, coords = coords, features = 5000), tissue$domain)
  few <- counts[unlist(lapply(tissue$markers, utils::head, 2)), ]
  expect_recovers(domains(few, coords = coords), tissue$domain, 0.5)
  if (fitter != "find_domains") {
    expect_recovers(domains(few, coords = coords, rank = 20), tissue$domain, 0.5)
  }
})

test_fitters("values that are not counts are never taken for counts in silence", {
  object <- Seurat::NormalizeData(as_seurat(tissue), verbose = FALSE)
  object <- Seurat::ScaleData(object, verbose = FALSE)
  for (layer in c("data", "scale.data")) {
    said <- tryCatch(fit(object, layer = layer, verbose = FALSE), condition = identity)
    expect_s3_class(said, c("cantons_error", "cantons_message"))
    expect_match(conditionMessage(said), "normali|negative|scaled")
  }
})

test_fitters("bad values, a transposed matrix and too many domains are refused", {
  for (value in c(NA, Inf, -1)) {
    counts["gene7", "spot9"] <- value
    expect_refusal(fit(as_spe(with_counts(tissue, counts))), "gene7.*spot9|spot9.*gene7")
  }
  expect_refusal(fit(Matrix::t(tissue$counts), coords = coords), "spots x features")
  expect_refusal(fit(tissue$counts[, 1:20], coords = coords, n_domains = 21), "n_domains")
  twins <- unname(as.matrix(tissue$counts))[, rep(1:2, 20)]
  expect_refusal(fit(twins, coords = unname(coords)[rep(1:2, 20), ]), "n_domains")
})

test_that("a singular covariance can be clustered", {
  object <- quick_fit(as_spe(tissue))
  embedding <- read_result(object)$embedding
  SingleCellExperiment::reducedDim(object, "flat") <- cbind(embedding[, c(1, 1, 2)], 0)
  clustered <- cluster_domains(object, 3, method = "gmm", reduction = "flat")
  expect_recovers(read_result(clustered)$domain, tissue$domain)
})

test_that("a rank or a number of neighbours past the limit is refused", {
  expect_refusal(run_graphpca(counts, coords = coords, rank = 1e7), "rank")
  expect_refusal(run_jgrnmf(counts, coords = coords, k_max = 1e7), "k_max")
  expect_refusal(spatial_graph(coords, k = 1e7), "`k`")
})

test_fitters("an object with only normalised values is not normalised again in silence", {
  logged <- log1p(1e4 * proportions(as.matrix(counts), 2))
  object <- as_spe(with_counts(tissue, logged))
  SummarizedExperiment::assayNames(object) <- "logcounts"
  said <- tryCatch(fit(object, verbose = FALSE), condition = identity)
  expect_match(conditionMessage(said), "normali")
})

test_fitters("more than 2^31 entries work", {
  wide <- simulate_tissue(2200, 60, 3, effect = 3)
  wide$counts@Dimnames <- list(NULL, NULL)
  wide$counts@i <- wide$counts@i * 16000L
  wide$counts@Dim[[1]] <- 1000000L
  expect_recovers(domains(wide$counts, coords = wide$coords), wide$domain)
})

test_fitters("a job that can't fit in memory is refused, with the estimate", {
  rlang::local_options(cantons.memory = 1000)
  expect_refusal(fit(counts, coords = coords), "needs about .* GB")
})

# Results ----

test_fitters("later steps follow a subset, a renaming and a merge", {
  object <- suppressMessages(fit(as_seurat(tissue), name = "ours"))
  object$ours_domain <- factor(object$ours_domain, labels = c("A", "B", "C"))
  part <- quietly(subset(object, ours_domain != "A"))
  merged <- suppressWarnings(merge(part, part))
  for (later in list(part, merged)) {
    expect_setequal(as.character(domain_markers(later)$domain), c("B", "C"))
    expect_equal(nrow(ggplot2::layer_data(plot_domains(later))), ncol(later))
    expect_equal(score_domains(later, later$ours_domain)$ari, 1)
  }
})

test_fitters("Seurat's own functions work on the result", {
  raw <- seurat_with(take_spots(tissue, 31:240), "VisiumV2", counts)
  object <- suppressMessages(fit(raw, name = "ours"))
  expect_true(methods::validObject(object))
  plot <- Seurat::SpatialDimPlot(object, group.by = "ours_domain")
  expect_length(unique(ggplot2::layer_data(plot[[1]])$fill), 3)
  object <- Seurat::FindNeighbors(object, "ours", dims = 1:3, verbose = FALSE)
  expect_identical(dim(object[["RNA_snn"]]), c(210L, 210L))
  expect_warning(part <- quietly(subset(object, ours_domain == "1")), "30 cells")
  expect_equal(ncol(part), sum(get_fit(object)$domain == "1", na.rm = TRUE))
  expect_identical(rownames(SeuratObject::Embeddings(part, "ours")), colnames(part))
  expect_equal(nrow(ggplot2::layer_data(plot_domains(part))), ncol(part))
})

test_that("RunUMAP() and reducedDim() work on the result", {
  rlang::local_options(Seurat.warn.umap.uwot = FALSE)
  object <- quick_fit(as_seurat(tissue))
  object <- Seurat::RunUMAP(object, reduction = "graphpca", dims = 1:5, verbose = FALSE)
  expect_identical(dim(object[["umap"]]), c(240L, 2L))
  object <- quick_fit(as_spe(tissue))
  embedding <- SingleCellExperiment::reducedDim(subset(object, , graphpca_domain == "1"))
  fit <- get_fit(object)
  expect_equal(embedding, fit$embedding[fit$domain == "1", ], ignore_attr = "rotation")
})

# Real data ----

# These are slow to load, so one test takes them through all the fitting functions.
expect_labelled <- function(object, labelled = rep(TRUE, ncol(object))) {
  for (fitter in fitting_functions) {
    fitted <- suppressMessages(get(fitter)(object, n_domains = 3))
    testthat::expect_identical(!is.na(read_result(fitted)$domain), labelled, label = fitter)
  }
}

test_that("Space Ranger folders work, as Seurat and SpatialExperiment load them", {
  need_package("Seurat", "hdf5r", "arrow")
  load <- \(name, ...) suppressWarnings(Seurat::Load10X_Spatial(data_path("vendor", name), ...))
  expect_labelled(load("squidpy_visium"))
  # This folder's matrix has no entries.
  expect_refusal(find_domains(load("visiumio_hd", bin.size = 2), 3), "only zeros")
  hd <- load("seurat_visium_hd")
  expect_labelled(hd, colnames(hd) %in% SeuratObject::Cells(hd[["slice1.016um"]]))
  raw <- read_visium_spe(c("section1", "section2"))
  expect_labelled(raw, raw$in_tissue)
})

test_that("real cells that repeat, or are nearly empty, are all labelled", {
  corner <- \(section, n) take_spots(section, order(rowSums(section$coords))[seq_len(n)])
  osmfish <- corner(read_section("osmfish"), 1200)
  expect_gt(anyDuplicated(osmfish$coords), 0)
  expect_labelled(as_spe(osmfish))
  expect_labelled(as_seurat(corner(read_section("xenium_bone_marrow"), 2000)))
})
