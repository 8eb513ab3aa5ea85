xenium_ids <- function(n) paste0("aaaaa", chartr("0-9", "a-j", sprintf("%03d", seq_len(n))), "-1")

renamed <- function(tissue, ids) {
  colnames(tissue$counts) <- rownames(tissue$coords) <- names(tissue$domain) <- ids
  tissue
}

read_export <- function(path) {
  utils::read.csv(path, colClasses = "character", encoding = "UTF-8", check.names = FALSE)
}

new_path <- function(name, frame = parent.frame()) {
  file.path(withr::local_tempdir(.local_envir = frame), name)
}

test_that("the tables have each labelled spot's id, domain and colour", {
  tissue <- renamed(small_tissue(), xenium_ids(240))
  fit <- fit_quickly(tissue$counts, coords = tissue$coords)
  domain <- as.character(fit$domain)
  expect_equal(
    read_export(export_domains(fit, new_path("a.csv"), colours = c("2" = "red"))),
    data.frame(
      cell_id = xenium_ids(240), group = domain,
      color = replace(domain_palette, 2, "#FF0000")[fit$domain]
    )
  )
  expect_equal(
    read_export(export_domains(fit, new_path("a.csv"), "loupe")),
    data.frame(Barcode = xenium_ids(240), graphpca = domain)
  )
  path <- export_domains(tissue$counts, new_path("a.csv"), group = replace(domain, 1:5, NA))
  expect_equal(read_export(path)$cell_id, xenium_ids(240)[-(1:5)])
})

test_that("after a merge, each section's file has the instrument's ids", {
  ids <- xenium_ids(240)
  sections <- lapply(1:2, \(seed) seurat_with(renamed(small_tissue(seed = seed), ids), "centroids"))
  for (prefixes in list(NULL, c("left_1", "right"))) {
    merged <- quietly(suppressWarnings(merge(sections[[1]], sections[[2]], prefixes)))
    merged$side <- rep(c("a", "b"), each = 240)
    expect_message(paths <- export_domains(merged, new_path("d.csv"), group = "side"), "each")
    expect_equal(basename(paths), paste0("d_", names(merged@images), ".csv"))
    expect_equal(read_export(paths[[2]])[1:2], data.frame(cell_id = ids, group = "b"))
  }
})

test_that("ids are found under any marks", {
  found <- \(names, sample = 1) instrument_ids(NULL, list(spot_names = names), factor(sample))
  expect_equal(found("GT_AAACAAGTATCTCCCA.1_2_1"), "AAACAAGTATCTCCCA-1")
  expect_equal(found("b_s_008um_00301_00321-1_2"), "s_008um_00301_00321-1")
  sample <- c(1, 1, 2, 2)
  expect_equal(found(c("7_1_1", "8_1_1", "7_2", "9_2"), sample), c("7", "8", "7", "9"))
  cells <- c("c_1", "c_2", "c_1", "c_3")
  expect_equal(found(paste0(c("a", "a", "b_2", "b_2"), "_", cells), sample), cells)
  expect_equal(found(cells, sample), cells)
  expect_error(found(NULL), class = "cantons_error_ids")
})

test_that("names stay text, and none is a formula", {
  names <- c('L2, "upper"', "\u03b2 cells", "two\nlines", "=1+1", " @SUM(A1)", "-CD8", "-1", "NA")
  fit <- fitted_tissue(400)$fit
  group <- factor(names[cut(rank(fit$coords[, 1]), 8)], names)
  path <- export_domains(fit, new_path("a.csv"), "xenium", group = group)
  safe <- replace(names, 4:7, c(paste0("'", names[4:6]), "-1"))
  read <- utils::read.csv(path, colClasses = "character", encoding = "UTF-8", na.strings = NULL)
  expect_equal(read$group, safe[group])

  path <- export_domains(fit, new_path("a.geojson"), group = group)
  properties <- lapply(jsonlite::read_json(path)$features, `[[`, "properties")
  expect_setequal(vapply(properties, `[[`, "", "domain"), names)
  classes <- vapply(properties, \(one) one$classification$name, "")
  expect_setequal(classes, sub("\n", " ", names))
})

test_that("outlines are valid polygons around their spots, in pixels of the image", {
  need_package("sf")
  coords <- as.matrix(expand.grid(x = 1:30, y = 1:30)) * 10
  group <- ifelse(sqrt(rowSums((coords - 120)^2)) < 70, "nest", "stroma")
  counts <- matrix(1, 2, 900, dimnames = list(NULL, xenium_ids(900)))
  export <- \(...) export_domains(counts, ..., group = group, coords = coords)
  expect_message(in_pixels <- export(new_path("a.geojson")), "0.2125")
  paths <- c(in_pixels, export(new_path("b.json"), pixel_size = 2))
  for (i in 1:2) {
    shapes <- sf::st_set_crs(sf::st_read(paths[[i]], quiet = TRUE), NA)
    expect_true(all(sf::st_is_valid(shapes)))
    spots <- sf::st_as_sf(as.data.frame(coords / c(0.2125, 2)[[i]]), coords = 1:2)
    expect_equal(shapes$domain[unlist(sf::st_within(spots, shapes))], group)
  }
  nest <- jsonlite::read_json(in_pixels)$features[[1]]$properties
  expect_equal(nest$objectType, "annotation")
  expect_equal(nest$classification, list(name = "nest", color = list(0, 114, 178)))
})

test_that("no file is overwritten unasked, and a failed write leaves nothing", {
  fit <- fitted_tissue(100, n_sections = 2)$fit
  levels(fit$sample) <- c("../a", "../A")
  folder <- withr::local_tempdir()
  export <- \(...) suppressMessages(export_domains(fit, file.path(folder, "d.csv"), "loupe", ...))
  paths <- export()
  expect_equal(basename(paths), c("d_.._a.csv", "d_.._A_1.csv"))
  unlink(paths[[1]])
  writeLines("mine", paths[[2]])
  expect_error(export(), class = "cantons_error_file_exists")
  with_mocked_bindings(
    expect_error(export(overwrite = TRUE), "disk is full", class = "cantons_error_file"),
    write_utf8 = function(lines, path) {
      writeLines(lines[[1]], path)
      warning("The disk is full.")
    }
  )
  expect_equal(list.files(folder, all.files = TRUE, no.. = TRUE), basename(paths[[2]]))
  expect_equal(readLines(paths[[2]]), "mine")
  expect_equal(nrow(read_export(export(overwrite = TRUE)[[2]])), sum(fit$sample == "../A"))
})

test_that("wrong calls name the cause", {
  fit <- fitted_tissue()$fit
  path <- new_path("a.csv")
  expect_error(export_domains(fit, path), "format")
  expect_error(export_domains(fit, path, "qupath"), "geojson")
  expect_error(export_domains(fit, file.path(path, "b.csv"), "loupe"), "no such folder")
  expect_error(export_domains(fit, dirname(path), "loupe"), "not a folder")
  expect_error(export_domains(fit, path, "loupe", ids = rep("a", 300)), class = "cantons_error_ids")
  expect_error(export_domains(fit, path, "geojson", min_spots = 1000), "min_spots")
  expect_false(file.exists(path))
})
