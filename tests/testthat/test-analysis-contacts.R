test_that("shares are those of the borders' lengths, and enrichment is against sizes", {
  for (layout in spot_layouts) {
    coords <- lay_spots(layout)
    labels <- findInterval(distance_from(coords, c(30, 30)), c(8, 24)) + 1
    contacts <- on_labels(domain_contacts, coords, labels)
    expect_named(contacts, c("sample", "domain", "neighbour", "share", "log2_enrichment"))
    expect_equal(paste0(contacts$domain, contacts$neighbour), c("12", "13", "21", "23", "31", "32"))
    expect_lt(max(abs(contacts$share - c(1, 0, 0.25, 0.75, 0, 1))), 0.02)
    expected <- sum(labels == 1) / sum(labels != 2)
    expect_equal(contacts$log2_enrichment[2:3], c(-Inf, log2(contacts$share[[3]] / expected)))
  }
})

test_that("shuffled labels show no enrichment", {
  labels <- withr::with_seed(1, sample(4, 100^2, replace = TRUE, prob = c(3, 3, 2, 1)))
  contacts <- on_labels(domain_contacts, lay_spots("scattered", 100), labels)
  expect_lt(max(abs(contacts$log2_enrichment)), 0.15)
})

test_that("gaps, unlabelled bands, strays and other sections make no contact", {
  for (layout in spot_layouts) {
    coords <- lay_spots(layout)
    labels <- c("a", "b", NA, "c")[findInterval(coords[, 1], c(15, 30, 35)) + 1]
    labels[which(coords[, 1] < 10)[c(50, 200)]] <- "c"
    expect_equal(on_labels(domain_contacts, coords, labels)$share, c(1, 0, 1, 0, 0, 0))
  }
  coords <- lay_spots("square", 10)
  labels <- c(1 + (coords[, 1] > 5), 2 + (coords[, 2] > 5))
  contacts <- on_labels(domain_contacts, rbind(coords, coords), labels, sample = gl(2, 100))
  expect_equal(do.call(paste0, contacts[1:4]), c("1121", "1211", "2231", "2321"))
})

test_that("domains touch across the planes of a stack", {
  flat <- lay_spots("scattered", 15)
  stack <- do.call(rbind, lapply(1:3, \(plane) cbind(flat, 200 * plane)))
  contacts <- on_labels(domain_contacts, stack, stack[, 3])
  expect_equal(contacts$share, c(1, 0, 0.5, 0.5, 0, 1), tolerance = 0.01)
})
