test_that("the palette's colours stay apart under colour blindness", {
  need_package("colorspace", "farver")
  for (vision in c(identity, colorspace::deutan, colorspace::protan, colorspace::tritan)) {
    seen <- farver::decode_colour(vision(c(domain_palette, unlabelled_colour)), to = "lab")
    distances <- farver::compare_colour(seen, seen, "lab", method = "cie2000")
    expect_gt(min(distances[upper.tri(distances)]), 7)
  }
})

test_that("a numbered domain keeps its colour whatever else is there", {
  expect_equal(domain_colours(c("5", "x", "1"))[c("1", "5")], domain_colours(1:5)[c("1", "5")])
  for (domains in list(0:29, 1:60, c(letters, 3, 500))) {
    colours <- domain_colours(domains)
    expect_false(anyNA(colours) || anyDuplicated(colours) > 0)
  }
})
