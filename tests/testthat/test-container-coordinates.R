tissue <- small_tissue()
table <- as.data.frame(tissue$coords)
spots <- rownames(table)
order <- shuffled(240)
read_coords <- function(coords, counts = tissue$counts) unname(tissue_of(counts, coords)$coords)
expect_refused <- function(coords, text) {
  expect_error(read_coords(coords), text, class = "cantons_error_coords")
}

test_that("tables of every shape give the same positions", {
  plain <- data.frame(x = table$x, y = table$y)
  forms <- list(
    reordered = tissue$coords[order, ],
    longer = rbind(table, elsewhere = c(NA, NA)),
    keyed = data.frame(barcode = factor(spots), plain)[order, ],
    keyed_last = data.frame(plain, cell = spots)[order, ],
    old_row_numbers = `rownames<-`(plain, order),
    text = data.frame(a = as.character(table$x), b = factor(table$y)),
    text_matrix = cbind(cells = spots, x = table$x, y = table$y)[order, ],
    y_first = table[2:1],
    annotated = data.frame(row = 1, col = 2, imagerow = table$y, imagecol = table$x),
    in_a_list = list(table)
  )
  for (form in names(forms)) {
    expect_equal(read_coords(forms[[form]]), unname(tissue$coords), label = form)
  }
  expect_identical(ncol(read_coords(cbind(table, z = 1:2))), 3L)
})

test_that("numbers that name cells are a key, never an axis", {
  ids <- 99900 + 1:240
  counts <- `colnames<-`(tissue$counts, as.integer(ids))
  expect_identical(read_coords(cbind(cell = ids, table)[order, ], counts), unname(tissue$coords))
  expect_identical(
    read_coords(`rownames<-`(table, as.integer(ids))[order, ], counts), unname(tissue$coords)
  )
})

test_that("repeated spot names are matched by position, or refused", {
  counts <- `colnames<-`(tissue$counts, rep(paste0("AC-", 1:120), 2))
  coords <- `rownames<-`(tissue$coords, colnames(counts))
  expect_identical(read_coords(coords, counts), unname(coords))
  expect_identical(read_coords(as.data.frame(coords), counts), unname(coords))
  expect_error(read_coords(coords[order, ], counts), "repeat", class = "cantons_error_coords")
})

test_that("Visium's array indices become distances", {
  indices <- data.frame(array_row = round(table$y / 50 / sqrt(3)), array_col = table$x / 50 + 1)
  expect_equal(c(stats::dist(read_coords(indices))) * 50, c(stats::dist(table)))
})

test_that("wrong positions are refused, by spot or column", {
  expect_refused(NULL, "coords = ")
  expect_refused(`rownames<-`(table, paste0("other", 1:240)), "spot1")
  expect_refused(table[-7, ], "spot7")
  expect_refused(unname(tissue$coords)[-7, ], "239")
  expect_refused(replace(tissue$coords, 7, NA), "spot7")
  expect_refused(replace(tissue$coords, 247, Inf), "spot7")
  expect_refused(tissue$coords[, c(1, 1)], '"x"')
  expect_refused(table[1], "2 or 3")
  expect_refused(data.frame(id = spots, table), '"id"')
  expect_refused(matrix(1, 240, 2), "one position")
  expect_error(read_coords(c("x", "y")), "values", class = "cantons_error_unknown_name")
  expect_error(read_coords(1:240), "coords", class = "cantons_error_argument")
})

test_that("a bare table has positions too", {
  read <- read_positions(cbind(table, slide = rep(c("a", "b"), 120)), sample = "slide")
  expect_equal(read$coords, tissue$coords, ignore_attr = "dimnames")
  expect_identical(read$spot_names, spots)
  expect_identical(levels(read$sample), c("a", "b"))
  expect_identical(read_positions(cbind(table, u = 1), c("x", "u"))$coords[, "y"], rep(1, 240))
})

test_that("a file's index column is no axis, and its spot names are matched", {
  file <- withr::local_tempfile()
  reread <- function(table, ...) {
    utils::write.csv(table, file)
    utils::read.csv(file, ...)
  }
  plain <- data.frame(x = table$x, y = table$y)
  forms <- list(
    numbered = reread(plain), named = reread(table[order, ]),
    capitals = reread(stats::setNames(plain, c("X", "Y"))),
    unknown_axes = reread(stats::setNames(plain, c("east", "north"))),
    blank = reread(plain, check.names = FALSE),
    pandas = cbind(`Unnamed: 0` = 0:239, plain), readr = cbind(...1 = spots, plain)[order, ]
  )
  for (form in names(forms)) {
    expect_equal(read_coords(forms[[form]]), unname(tissue$coords), label = form)
  }
  expect_identical(ncol(read_coords(data.frame(X = 1:240, Y = table$y, Z = table$x))), 3L)
})

test_that("a third column is z only if it is named or spaced like one", {
  section <- rep(1:2, each = 120)
  for (coords in list(cbind(table, sampleID = section), unname(cbind(section, tissue$coords)))) {
    expect_refused(coords, "`sample`")
    expect_identical(ncol(tissue_of(tissue$counts, coords, section)$coords), 2L)
  }
  expect_refused(cbind(table, area = sqrt(1:240)), '"area"')
  expect_identical(ncol(read_coords(cbind(table, z_um = section))), 3L)
  expect_identical(ncol(read_coords(unname(cbind(tissue$coords, 10 * section)))), 3L)
})

test_that("y points down where the vendor's names say so", {
  points_down <- \(...) table_positions(stats::setNames(table, c(...)))$y_down
  expect_true(points_down("x_centroid", "y_centroid"))
  expect_true(points_down("center_x", "center_y"))
  expect_true(points_down("Cell.X.Position", "Cell.Y.Position"))
  expect_false(points_down("CenterX_global_px", "CenterY_global_px"))
  expect_false(points_down("x", "y"))
})
