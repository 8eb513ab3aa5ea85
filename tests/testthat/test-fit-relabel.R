test_that("merged domains are predicted as their parts are, in their colours", {
  tissue <- fitted_tissue(400, 40, 5)
  layers <- vapply(1:5, \(layer) domain_of(tissue$fit, tissue$domain, layer), "")
  names <- stats::setNames(c("Edge", "Middle", "Middle", "Core", "Edge"), layers)
  new <- as_spe(simulate_tissue(300, 40, 5))
  expected <- unname(names[as.character(predict(tissue$fit, new)$graphpca_domain)])
  named <- name_domains(tissue$fit, names)
  part <- add_domains(as_spe(take_spots(tissue, seq(1, 400, 2))), named)
  predicted <- predict(named, new)
  expect_equal(as.character(predicted$graphpca_domain), expected)
  expect_equal(domain_colours(predicted), domain_colours(named))
  expect_gt(mean(predict(get_fit(part), new)$graphpca_domain == expected), 0.9)
})

test_that("a split keeps the other domains' colours, and a new clustering starts afresh", {
  object <- name_domains(fit_quickly(as_spe(simulate_tissue(300, 40, 3))), c("c", "b", "a"))
  for (x in list(object, object[, 1:250], get_fit(object))) {
    split <- domain_colours(cluster_domains(x, 2, within = "c"))
    expect_equal(unname(split[c("c.1", "b", "a")]), domain_palette[1:3])
    expect_equal(domain_colours(cluster_domains(x, 4)), domain_colours(1:4))
  }
  expect_null(get_fit(cluster_domains(object, 3))$found)
})

test_that("sections that were fitted together share many domains' colours", {
  sections <- lapply(1:2, \(seed) as_spe(simulate_tissue(300, 30, 3, seed = seed)))
  fitted <- fit_quickly(sections, 15)
  colours <- domain_colours(fitted)
  expect_false(identical(colours, domain_colours(1:15)))
  expect_equal(domain_colours(fitted[[2]]), colours)
  expect_equal(domain_colours(predict(get_fit(fitted), sections[[1]])), colours)
})
