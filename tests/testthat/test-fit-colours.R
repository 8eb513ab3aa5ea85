test_that("of 49 domains, those that touch differ plainly and related ones share a hue", {
  withr::local_seed(1)
  coords <- as.matrix(expand.grid(x = 0:34, y = 0:34))
  blocks <- matrix(sample(49), 7)
  domain <- factor(blocks[coords %/% 5 + 1])
  family <- (1:49 - 1) %/% 7
  embedding <- (diag(7)[family + 1, ] + stats::rnorm(343, sd = 0.05))[domain, ]
  positions <- list(coords = coords, sample = one_batch(nrow(coords)))
  colours <- labelling_colours(domain, positions, embedding)

  touching <- cbind(c(blocks[-1, ], blocks[, -1]), c(blocks[-7, ], blocks[, -7]))
  expect_gt(min(colour_distances(colours)[touching]), 20)
  expect_false(anyDuplicated(colours) > 0)
  hue <- farver::decode_colour(colours, to = "lch")[, "h"]
  gap <- abs((outer(hue, hue, "-") + 180) %% 360 - 180)
  related <- outer(family, family, "==")
  expect_lt(mean(gap[related]), mean(gap[!related]) / 3)
})
