test_that("the first colours stay apart under colour blindness, and none is near black or white", {
  need_package("colorspace")
  for (vision in c(identity, colorspace::deutan, colorspace::protan, colorspace::tritan)) {
    distances <- colour_distances(vision(c(domain_palette[1:20], unlabelled_colour)))
    expect_gt(min(distances[upper.tri(distances)]), 7)
  }
  lightness <- farver::decode_colour(domain_palette[seq_len(n_plain_colours)], to = "lab")[, "l"]
  expect_true(all(lightness > 35 & lightness < 76))
})

test_that("a numbered domain keeps its colour whatever else is there", {
  expect_equal(domain_colours(c("5", "x", "1"))[c("1", "5")], domain_colours(1:5)[c("1", "5")])
  for (domains in list(0:29, 1:600, c(letters, 3, 500))) {
    colours <- domain_colours(domains)
    expect_false(anyNA(colours) || anyDuplicated(colours) > 0)
  }
})

test_that("no swap improves on the slots that swapping ends with", {
  withr::local_seed(1)
  symmetric <- \() as.matrix(stats::dist(matrix(stats::runif(16), 8)))
  term <- list(weight = symmetric(), cost = symmetric())
  total <- \(slots) sum(term$weight * term$cost[slots, slots])
  slots <- swap_until_best(1:8, list(term))
  swapped <- utils::combn(8, 2, \(pair) total(replace(slots, pair, slots[rev(pair)])))
  expect_gte(min(swapped), total(slots))
})

test_that("labels inherit colours by their overlap, and a split one takes a like colour", {
  others <- factor(rep(c("a", "b"), c(6, 4)))
  labels <- factor(c(3, 3, 3, 3, 1, 1, 2, 2, 2, NA), 1:4)
  colours <- inherit_colours(labels, others, c(b = "#0072B2", a = "#D55E00"))
  expect_equal(colours[c("2", "3")], c("2" = "#0072B2", "3" = "#D55E00"))
  expect_lt(colour_distances(colours[["1"]], "#D55E00"), 30)
  expect_false(anyNA(colours) || anyDuplicated(colours) > 0)
})
