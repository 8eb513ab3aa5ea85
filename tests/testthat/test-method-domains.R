find_in <- function(tissue, ...) {
  find_domains(tissue$counts, ..., coords = tissue$coords, sample = tissue$sample)
}

test_that("the default tissue is recovered with nothing given", {
  tissue <- simulate_tissue()
  fit <- find_in(tissue)
  expect_identical(nlevels(fit$domain), 4L)
  expect_gt(ari(fit$domain, tissue$domain), 0.98)
  expect_false(is.unsorted(rev(table(fit$domain))))
})

test_that("small follicles survive, since distinct domains are smoothed lightly", {
  tissue <- simulate_tissue(2000, layout = "follicles", resolution = "cell")
  fit <- find_in(tissue, 4)
  plain <- run_graphpca(tissue$counts, 4, coords = tissue$coords)
  expect_lt(fit$params$lambda, find_in(tissue, NULL)$params$lambda)
  expect_gt(ari(fit$domain, tissue$domain), ari(plain$domain, tissue$domain))
})

test_that("single cells are smoothed more than spots, and give domains, not cell types", {
  cells <- simulate_tissue(2000, resolution = "cell", mixing = 0.6)
  fit <- find_in(cells, 4)
  expect_gt(fit$params$lambda, 3 * find_in(simulate_tissue(), 4)$params$lambda)
  expect_gt(ari(fit$domain, cells$domain), 0.85)
})

test_that("the other methods' automatic strengths follow the same rule", {
  tissue <- simulate_tissue(resolution = "cell")
  chosen <- tuning$broad_units * find_in(tissue, NULL)$params$grain_strength
  fit <- run_graphpca(tissue$counts, lambda = "auto", normalize = "log", coords = tissue$coords)
  expect_lt(abs(log2(fit$params$lambda / chosen)), 1)
})

test_that("confident spots are right more often", {
  tissue <- simulate_tissue(2000, resolution = "cell", mixing = 0.7)
  fit <- find_in(tissue, 4)
  sure <- fit$confidence >= stats::median(fit$confidence)
  expect_true(all(fit$confidence >= 0 & fit$confidence <= 1))
  expect_gt(ari(fit$domain[sure], tissue$domain[sure]), ari(fit$domain, tissue$domain) + 0.05)
})

test_that("clustering again gives what fitting again would, also from an embedding alone", {
  tissue <- simulate_tissue(600)
  again <- cluster_domains(find_in(tissue, NULL), 6)
  expect_identical(again[c("domain", "confidence")], find_in(tissue, 6)[c("domain", "confidence")])
})

test_that("a modality of shuffled spots gets almost no weight", {
  tissue <- simulate_tissue(modalities = "adt")
  junk <- `colnames<-`(tissue$adt[, shuffled(1200)], colnames(tissue$adt))
  fit <- find_domains(list(rna = tissue$counts, adt = junk), 4, coords = tissue$coords)
  expect_lt(fit$view_weights[["adt"]], 0.15)
  expect_gt(ari(fit$domain, tissue$domain), 0.98)
})

test_that("real cortex is recovered from spots and from cells with one setting", {
  floors <- c(dlpfc_151673 = 0.55, mpfc_bz5 = 0.7, baristaseq_1 = 0.69)
  for (name in names(floors)) {
    section <- read_section(name)
    fit <- find_in(section, nlevels(droplevels(section$domain)))
    expect_gt(ari(fit$domain, section$domain), floors[[name]], label = name)
  }
})

test_that("a vessel one cell thick is kept, and a large scale leaves it out", {
  tissue <- simulate_tissue(6000, 120, 4, resolution = "cell", depth = 150)
  zones <- take_spots(tissue, tissue$domain != "4")
  vessel <- zones$coords[, "x"] %% 300 < 15
  own_type <- which(tissue$cell_type == "4")[seq_len(sum(vessel))]
  zones$counts[, vessel] <- tissue$counts[, own_type]
  overlap <- \(fit) max(2 * table(fit$domain[vessel]) / (table(fit$domain) + sum(vessel)))
  expect_gt(overlap(find_in(zones, 4)), 0.6)
  chosen <- find_in(zones, "auto")
  expect_identical(nlevels(chosen$domain), 4L)
  expect_gt(overlap(chosen), 0.6)
  broad <- find_in(zones, 4, scale = 200)
  expect_lt(overlap(broad), 0.4)
  expect_identical(summary(broad)$scale, 200)
  zones$coords <- zones$coords / 1000
  expect_identical(find_in(zones, 4, scale = 0.2)$domain, broad$domain)
  expect_cantons_error(find_in(zones, 4, scale = 200), "argument", "units")
})

test_that("outliers do not take the domains", {
  tissue <- plain_tissue()
  values <- t(scale(t(log_normalized(tissue$counts))))
  values[cbind(1:6, shuffled(240)[1:6])] <- 300
  fit <- find_domains(values, 3, coords = tissue$coords, normalize = "none")
  expect_gt(ari(fit$domain, tissue$domain), 0.9)
})

test_that("spots without counts are less sure than the rest", {
  tissue <- plain_tissue()
  empty <- shuffled(240)[1:20]
  tissue$counts[, empty] <- 0
  for (fitter in fitting_functions) {
    fit <- suppressMessages(get(fitter)(tissue$counts, 3, coords = tissue$coords))
    for (sure in list(fit$confidence, cluster_domains(fit, 3)$confidence)) {
      expect_lt(mean(sure[empty]), mean(sure[-empty]))
    }
  }
})
