tissue <- plain_tissue()
fit <- quick_fit(tissue$counts, NULL, coords = tissue$coords)
clustered <- cluster_domains(fit, 3)
cluster_methods <- c("kmeans", "gmm", "leiden", "consensus")

test_that("every method finds the domains, and as many as asked for", {
  for (method in cluster_methods) {
    found <- cluster_domains(fit, 3, method)
    expect_gt(ari(found$domain, tissue$domain), 0.9)
    expect_true(all(found$confidence >= 0 & found$confidence <= 1))
    expect_false(is.unsorted(-table(found$domain)))
    for (n_domains in c(1L, 2L, 7L)) {
      expect_identical(nlevels(cluster_domains(found, n_domains, method)$domain), n_domains)
    }
  }
})

test_that("k-means is as good as R's, and is what the fit would have done", {
  spread <- \(labels) sum(stats::resid(stats::lm(fit$embedding ~ factor(labels)))^2)
  best <- withr::with_seed(1, stats::kmeans(fit$embedding, 5, nstart = 50))
  expect_lt(spread(cluster_domains(fit, 5)$domain), 1.005 * best$tot.withinss)
  expect_equal(ari(clustered$domain, quick_fit(tissue$counts, coords = tissue$coords)$domain), 1)
})

test_that("the mixture separates long, parallel clusters that k-means cuts across", {
  side <- rep(1:2, 120)
  noise <- withr::with_seed(1, cbind(stats::rnorm(240, sd = 2.5), stats::rnorm(240, sd = 0.2)))
  fit$embedding <- noise + cbind(0, 3 * side)
  expect_gt(ari(cluster_domains(fit, 2, "gmm")$domain, side), 0.95)
  expect_lt(ari(cluster_domains(fit, 2, "kmeans")$domain, side), 0.5)
})

test_that("a chosen number comes with its evidence, and a given one drops it", {
  chosen <- cluster_domains(fit)
  expect_equal(chosen$evidence$n_domains[chosen$evidence$chosen], nlevels(chosen$domain))
  expect_identical(chosen$params$n_domains, nlevels(chosen$domain))
  expect_null(cluster_domains(chosen, 2)$evidence)
})

test_that("refine is one majority vote among the 15 nearest spots", {
  noisy <- scattered_tissue(depth = 8)
  fit <- suppressMessages(run_graphpca(noisy$counts, rank = 5, lambda = 0, coords = noisy$coords))
  fit <- cluster_domains(fit, 3)
  own <- outer(as.integer(fit$domain), 1:3, "==")
  votes <- dense_nearest(dense_distances(noisy$coords), 15) %*% own + 1.5 * own
  refined <- cluster_domains(fit, 3, refine = TRUE)$domain
  # Domains are numbered again by size.
  winners <- apply(table(refined, fit$domain), 1, which.max)[refined]
  expect_identical(votes[cbind(1:240, winners)], apply(votes, 1, max))
  expect_gt(ari(refined, noisy$domain), ari(fit$domain, noisy$domain))
})

test_that("within splits one domain, and leaves the others", {
  split <- cluster_domains(clustered, 2, within = 2)
  outside <- clustered$domain != "2"
  expect_identical(levels(split$domain), c("1", "2.1", "2.2", "3"))
  expect_identical(as.character(split$domain[outside]), as.character(clustered$domain[outside]))
  expect_identical(split$confidence[outside], clustered$confidence[outside])
  again <- cluster_domains(split, 2, within = "2.1", refine = TRUE)
  expect_identical(levels(again$domain), c("1", "2.1.1", "2.1.2", "2.2", "3"))
})

test_that("parts never merge with a domain that already has their label", {
  levels(clustered$domain) <- c("a", "a.1", "b")
  split <- cluster_domains(clustered, 2, within = "a")
  expect_identical(nlevels(split$domain), 4L)
  expect_identical(split$domain == "a.1", clustered$domain == "a.1")
})

test_that("a domain of one, two or three spots can be split", {
  for (n in 1:3) {
    clustered$domain <- factor(ifelse(1:240 <= n, "few", "rest"))
    split <- \(...) cluster_domains(clustered, ..., within = "few", refine = TRUE)
    for (fit in c(lapply(cluster_methods, split, n_domains = n), list(split("auto")))) {
      expect_false(anyNA(fit$domain) || anyNA(fit$confidence))
    }
  }
})

test_that("objects get new columns, and their fit keeps in step", {
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object <- cluster_domains(quick_fit(object, NULL), 3)
    expect_identical(unname(object$graphpca_domain), clustered$domain)
    expect_identical(get_fit(object)$domain, clustered$domain)

    both <- cluster_domains(object, 2, within = "1", name = "finer")
    expect_identical(both$graphpca_domain, object$graphpca_domain)
    expect_identical(levels(both$finer_domain), c("1.1", "1.2", "2", "3"))
    expect_identical(nlevels(cluster_domains(both, 5)$finer_domain), 5L)

    part <- cluster_domains(quietly(object[, tissue$domain != "1"]), 2, refine = TRUE)
    expect_gt(ari(part$graphpca_domain, part$domain), 0.8)
  }
})

test_that("a list of objects is clustered together", {
  pair <- plain_tissue(n_sections = 2)
  objects <- cluster_domains(quick_fit(lapply(split_sections(pair), as_spe), NULL), 3)
  expect_gt(ari(unlist(lapply(objects, \(object) object$graphpca_domain)), pair$domain), 0.9)
})

test_that("any reduction can be clustered, with no fit and no positions", {
  object <- seurat_with(tissue)
  object[["harmony"]] <- SeuratObject::CreateDimReducObject(fit$embedding, assay = "RNA")
  found <- cluster_domains(object, 3, reduction = "harmony")
  expect_equal(ari(found$harmony_domain, clustered$domain), 1)
  expect_identical(nlevels(cluster_domains(found, 2, within = "1")$harmony_domain), 4L)
  expect_cantons_error(cluster_domains(object, 3), "no_fit")
  expect_cantons_error(cluster_domains(object, 3, reduction = "harmny"), "unknown_name", "harmony")
  expect_cantons_error(cluster_domains(found, 3, refine = TRUE), "coords", "positions")

  object <- quick_fit(as_spe(tissue))
  SingleCellExperiment::reducedDim(object, "place") <- tissue$coords
  found <- cluster_domains(object, 4, reduction = "place", name = "tiles")
  expect_identical(found$graphpca_domain, object$graphpca_domain)
  expect_identical(cluster_domains(found, 4)$tiles_domain, found$tiles_domain)
})

test_that("spots without an embedding get NA", {
  fit$embedding[1:5, ] <- NA
  expect_identical(which(is.na(cluster_domains(fit, 3, refine = TRUE)$domain)), 1:5)
  fit$embedding[] <- NA
  expect_cantons_error(cluster_domains(fit, 3), "values")
})

test_that("bad arguments are named", {
  expect_cantons_error(cluster_domains(fit, NULL), "argument", "n_domains")
  expect_cantons_error(cluster_domains(fit, 3, "louvain"), "argument", "`method`.*leiden")
  expect_cantons_error(cluster_domains(clustered, 2, within = "9"), "unknown_name", "domain")
  expect_cantons_error(cluster_domains(clustered, 2, within = 1:2), "argument", "within")
  expect_cantons_error(cluster_domains(clustered, 150, within = "3"), "n_domains", "distinct")
  expect_error(cluster_domains(fit, 2, within = "1"), class = "cantons_error")
  expect_cantons_error(cluster_domains(tissue$counts, 3), "no_fit", "matrix")
  fit$embedding[1] <- Inf
  expect_cantons_error(cluster_domains(fit, 3), "values", "infinite")
})

test_that("Leiden on large tissue, which merges small communities, finds distinct clouds", {
  cloud <- rep(1:3, c(12000, 6000, 2500))
  points <- withr::with_seed(1, matrix(stats::rnorm(length(cloud) * 3), ncol = 3))
  clusters <- leiden_clusters(points + 8 * diag(3)[cloud, ], 3, new_run())
  expect_gt(ari(clusters$labels, cloud), 0.99)
})

test_that("the method is saved, and is the default the next time", {
  mixture <- cluster_domains(fit, 3, "gmm", refine = TRUE)
  expect_identical(mixture$params[c("method", "refine")], list(method = "gmm", refine = TRUE))
  expect_identical(
    cluster_domains(mixture, 4)$confidence, cluster_domains(fit, 4, "gmm")$confidence
  )
})

test_that("a spot that the vote relabels does not keep its old label's confidence", {
  labels <- replace(rep(1:2, each = 120), 30, 2L)
  study <- open_positions(cbind(x = 1:240, y = 0), NULL, NULL, new_run())
  stray <- which(study$spots == 30)
  refine <- \(sure) {
    refine_clusters(
      list(labels = labels[study$spots], confidence = rep(sure, 240)), study, new_run()
    )
  }
  expect_identical(refine(0.9)$labels[stray], 1L)
  expect_lt(refine(0.9)$confidence[stray], 0.1)
  expect_gt(refine(0.1)$confidence[stray], 0.6)
})
