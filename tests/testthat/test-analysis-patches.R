test_that("discs, rings, nested and touching shapes are counted and measured", {
  for (layout in spot_layouts) {
    coords <- lay_spots(layout, 70)
    labels <- rep("stroma", nrow(coords))
    labels[distance_from(coords, c(22, 22)) < 17] <- "ring"
    labels[distance_from(coords, c(22, 22)) < 10] <- "nest"
    labels[distance_from(coords, c(54, 50)) < 11] <- "nest"
    labels[distance_from(coords, c(32, 54)) < 11.5 & labels == "stroma"] <- "touching"
    found <- on_labels(domain_patches, coords, labels)
    patches <- found$patches
    expect_equal(as.character(patches$domain), c("nest", "nest", "ring", "stroma", "touching"))
    expect_lt(max(abs(patches$area[-4] / (pi * c(121, 100, 189, 132)) - 1)), 0.1)
    expect_lt(max(abs(patches$perimeter[1:3] / (2 * pi * c(11, 10, 27)) - 1)), 0.15)
    expect_lt(max(abs(c(patches$x[1:3], patches$y[1:3]) - c(54, 22, 22, 50, 22, 22))), 1)
    expect_equal(patches$at_edge, patches$domain == "stroma")
    expect_equal(patches$n_spots, tabulate(found$patch))
    # The cusp between two touching shapes may cut off a cell of stroma.
    stray <- is.na(found$patch)
    expect_lte(sum(stray), 2)
    expect_equal(as.character(patches$domain[found$patch])[!stray], labels[!stray])
    holes <- unique(found$outlines[found$outlines$hole, c("patch", "ring")])
    expect_equal(tabulate(holes$patch, 5), c(0, 0, 1, 2, 0))
  }
})

test_that("outlines follow concave borders, and elongation is the ratio of the axes", {
  coords <- lay_spots("scattered")
  radius <- distance_from(coords, c(30, 30))
  horseshoe <- radius > 15 & radius < 25 & coords[, 1] < 30
  patches <- on_labels(domain_patches, coords[horseshoe, ], rep(1, sum(horseshoe)))$patches
  expect_equal(patches$area, 200 * pi, tolerance = 0.1)
  turned <- (coords - 30) %*% cbind(c(0.6, 0.8) / 24, c(-0.8, 0.6) / 8)
  patches <- on_labels(domain_patches, coords, rowSums(turned^2) > 1)$patches
  expect_equal(patches$elongation[[1]], 3, tolerance = 0.1)
})

test_that("outlines are valid polygons that do not overlap, whatever the spots", {
  withr::local_seed(1)
  for (case in 1:24) {
    coords <- lay_spots(spot_layouts[[case %% 3 + 1]], sample(3:22, 1), seed = case)
    coords <- coords[sample(nrow(coords), nrow(coords) * runif(1, 0.5, 1.2), TRUE), , drop = FALSE]
    coords <- coords^sample(1:2, 1) * 10^runif(1, -3, 3) + 1e4
    labels <- sample(c(1:sample(3, 1), NA), nrow(coords), replace = TRUE)
    found <- on_labels(domain_patches, coords, replace(labels, 1, 1), min_spots = 1 + case %% 2)
    polygons <- as_polygons(found)
    expect_true(all(sf::st_is_valid(polygons)))
    expect_equal(sf::st_area(polygons), found$patches$area, tolerance = 1e-5)
    rings <- sf::st_boundary(polygons)
    expect_equal(sf::st_length(rings), found$patches$perimeter, tolerance = 1e-5)
    expect_equal(sf::st_area(sf::st_union(polygons)), sum(found$patches$area), tolerance = 1e-5)
    members <- which(!is.na(found$patch))
    points <- sf::st_as_sf(as.data.frame(coords[members, , drop = FALSE]), coords = 1:2)
    expect_equal(unlist(sf::st_within(points, polygons)), found$patch[members])
  }
})

test_that("strays make no patch and no hole", {
  coords <- lay_spots("hexagonal", 40)
  inside <- distance_from(coords, c(20, 20)) < 12
  strays <- which(abs(distance_from(coords, c(20, 20)) - 12) > 2)[c(TRUE, logical(36))]
  found <- on_labels(domain_patches, coords, replace(inside, strays, !inside[strays]))
  expect_equal(which(is.na(found$patch)), strays)
  expect_equal(found$outlines, on_labels(domain_patches, coords, inside)$outlines)
})

test_that("density may vary a hundredfold across a section", {
  withr::local_seed(1)
  coords <- lay_spots("scattered", 120)
  coords <- coords[runif(nrow(coords)) < 100^(-coords[, 1] / 120), ]
  found <- on_labels(domain_patches, coords, coords[, 2] > 60)
  expect_equal(found$patches$area, c(7200, 7200), tolerance = 0.1)
})

test_that("tiny, collinear and coincident sections work beside a large one", {
  sections <- list(
    one = cbind(3, 3), pile = cbind(rep(3, 6), 3), line = cbind(1:30, 2 * (1:30)),
    large = lay_spots("square", 10)
  )
  sample <- factor(rep(names(sections), sapply(sections, nrow)), names(sections))
  found <- on_labels(domain_patches, do.call(rbind, sections), rep(1, 137), sample = sample)
  expect_equal(as.character(found$patches$sample), c("line", "large"))
  expect_equal(found$patches$n_spots, c(30, 100))
  expect_true(all(found$patches$area > 0))
  expect_true(all(sf::st_is_valid(as_polygons(found))))
  none <- on_labels(domain_patches, cbind(1:2, 4:3), 1:2)
  expect_equal(c(nrow(none$patches), nrow(none$outlines)), c(0, 0))
  expect_output(print(none), "0 patches")
})

test_that("a stack is outlined by plane, a thin section along z, and a volume not at all", {
  flat <- lay_spots("square", 12)
  stack <- rbind(cbind(flat, 0), cbind(flat, 50))
  found <- on_labels(domain_patches, stack, stack[, 1] > 6)
  expect_equal(found$patches$z, c(0, 0, 50, 50))
  expect_draws(plot(found))
  depth <- withr::with_seed(1, runif(144))
  thin <- on_labels(domain_patches, cbind(flat, depth), flat[, 1] > 6)
  expect_equal(thin$patches, on_labels(domain_patches, flat, flat[, 1] > 6)$patches)
  expect_error(
    on_labels(domain_patches, cbind(flat, 12 * depth), flat[, 1] > 6),
    class = "cantons_error_coords"
  )
})

test_that("the spleen's white pulp is separate patches, bordered by the marginal zone", {
  spleen <- read_section("spleen_balbc1", "celltype")
  zone <- sub("PALS|B-zone", "white pulp", spleen$domain)
  found <- domain_patches(spleen$counts, group = zone, coords = spleen$coords)
  expect_gte(sum(found$patches$domain == "white pulp" & found$patches$n_spots > 100), 6)
  expect_true(all(sf::st_is_valid(as_polygons(found))))
  contacts <- domain_contacts(spleen$counts, group = zone, coords = spleen$coords)
  expect_gt(subset(contacts, domain == "white pulp" & neighbour == "marginal zone")$share, 0.7)
})
