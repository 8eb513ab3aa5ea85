test_that("patches and distances are drawn by section", {
  tissue <- small_tissue(n_sections = 2, layout = "blobs")
  found <- on_labels(domain_patches, tissue$coords, tissue$domain, sample = tissue$sample)
  expect_draws(plot(found, highlight = 1, numbers = TRUE))
  expect_draws(plot(found, "area"))
  drawn <- ggplot2::layer_data(plot(found, sections = "section2"), 2)
  expect_equal(drawn$x, subset(found$outlines, sample == "section2")$x)
  distance <- on_labels(border_distance, tissue$coords, tissue$domain, 1, sample = tissue$sample)
  expect_draws(plot(distance, limit = 200))
  colours <- grDevices::col2rgb(ggplot2::layer_data(plot(distance))$colour)
  expect_equal(colours["blue", ] > colours["red", ], distance < 0)
})

test_that("a hole is left open", {
  coords <- lay_spots("square", 30)
  ring <- abs(distance_from(coords, c(15, 15)) - 11) < 4
  map <- plot(on_labels(domain_patches, coords[ring, ], rep(1, sum(ring))))
  pixels <- render_plot(map + ggplot2::theme(legend.position = "none"))
  expect_equal(pixels[150, c(150, 40)] == "#FFFFFF", c(TRUE, FALSE))
})

test_that("composition and contacts are drawn, overall and by section", {
  tissue <- small_tissue(n_sections = 2, resolution = "cell")
  composition <- domain_composition(
    tissue$counts, tissue$cell_type,
    group = tissue$domain, by_section = TRUE, sample = tissue$sample
  )
  expect_draws(plot(composition))
  expect_draws(plot(composition, "enrichment", sections = "section1"))
  contacts <- on_labels(domain_contacts, tissue$coords, tissue$domain, sample = tissue$sample)
  expect_draws(plot(contacts, sections = c("section1", "section2")))
  means <- subset(plot(contacts)$data, domain == 2 & neighbour == 1)
  expect_equal(means$share, mean(subset(contacts, domain == 2 & neighbour == 1)$share))
  expect_error(plot(contacts[0, ]), class = "cantons_error_argument")
})

test_that("curves are drawn for the rows that are left", {
  tissue <- small_tissue()
  genes <- gradient_genes(tissue$counts, tissue$coords[, 2] - 500, coords = tissue$coords)
  falling <- subset(genes, effect < 0)
  expect_draws(plot(falling))
  expect_equal(levels(plot(falling, n = 2)$data$gene), falling$gene[1:2])
  expect_error(plot(genes, "absent"), class = "cantons_error_unknown_name")
})

test_that("a comparison shows every subject, and its genes", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(rep(c("a", "b"), each = 3), c(1:3, 1:3), fold = 4))
  comparison <- compare_patients(patients)
  expect_equal(plot(comparison)$data$share[1:3], tabulate(patients$domain[1:150]) / 150)
  expect_draws(plot(comparison))
  expect_draws(plot(comparison, "genes"))
})
