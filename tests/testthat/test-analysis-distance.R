test_that("distances are signed and right within a spacing, and the tissue's edge is no border", {
  for (layout in spot_layouts) {
    coords <- lay_spots(layout)
    truth <- distance_from(coords, c(0, 30)) - 25
    distance <- on_labels(border_distance, 40 * coords, truth < 0, domain = TRUE)
    expect_lt(max(abs(distance / 40 - truth)), 1)
    expect_equal(distance < 0, truth < 0)
  }
})

test_that("a ball is measured in three dimensions", {
  errors <- function(coords) {
    truth <- distance_from(coords, c(10, 10, 10)) - 7
    abs(as.double(on_labels(border_distance, coords, truth < 0, domain = TRUE)) - truth)
  }
  expect_lt(max(errors(unname(as.matrix(expand.grid(1:20, 1:20, 1:20))))), 1)
  # A random cloud has voids wider than its spacing, where the labels can't place the border.
  expect_gt(mean(errors(withr::with_seed(1, matrix(runif(3 * 8000, 0, 20), ncol = 3))) < 1), 0.995)
})

test_that("several domains are one, and NA marks what can't be measured", {
  coords <- lay_spots("square", 12)
  labels <- c(replace(ceiling(coords[, 1] / 4), 1, NA), rep(3, 144))
  both <- \(...) on_labels(border_distance, rbind(coords, coords), labels, sample = gl(2, 144), ...)
  expect_equal(as.double(both(1:2)), c(NA, coords[-1, 1] - 8, rep(NA, 144)))
  expect_message(both(3), "no border", class = "cantons_message_no_border")
  expect_error(both(4), class = "cantons_error_unknown_name")
  expect_error(both(), class = "cantons_error_argument")
})

test_that("a stray keeps its sign, and is a border for others only on request", {
  coords <- lay_spots("square", 20)
  stray <- which(coords[, 1] == 16.5 & coords[, 2] == 10.5)
  inside <- replace(coords[, 1] < 5, stray, TRUE)
  distance <- on_labels(border_distance, coords, inside, TRUE)
  expect_equal(as.double(distance), replace(coords[, 1] - 5, stray, -0.5))
  expect_lt(on_labels(border_distance, coords, inside, TRUE, min_spots = 1)[[stray + 1]], 1)
})

test_that("distances behave as plain numbers", {
  tissue <- small_tissue()
  distance <- border_distance(tissue$counts, 1, group = tissue$domain, coords = tissue$coords)
  expect_named(distance, colnames(tissue$counts))
  expect_identical(data.frame(distance)$distance, as.double(distance))
  expect_identical(capture.output(print(distance)), capture.output(print(c(distance))))
  object <- as_seurat(tissue)
  object$distance <- distance
  expect_equal(as.double(object$distance), as.double(distance))
})
