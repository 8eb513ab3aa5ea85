noisy_labels <- function(n = 200) {
  withr::local_seed(1)
  truth <- sample(4, n, replace = TRUE, prob = 1:4)
  list(truth = truth, domain = ifelse(runif(n) < 0.6, truth, sample(5, n, replace = TRUE)))
}

test_that("ARI, NMI and homogeneity equal aricode's", {
  need_package("aricode")
  labels <- noisy_labels()
  scores <- score_domains(labels$domain, labels$truth)
  expect_equal(scores$ari, aricode::ARI(labels$domain, labels$truth))
  expect_equal(scores$nmi, aricode::NMI(labels$domain, labels$truth, variant = "sum"))
  entropies <- aricode::entropy(labels$domain, labels$truth)
  expect_equal(scores$homogeneity, 1 - (entropies$UV - entropies$U) / entropies$V)
})

test_that("purity, accuracy and the F-score equal brute force", {
  labels <- noisy_labels()
  scores <- score_domains(labels$domain, labels$truth)
  expect_equal(scores$purity, sum(apply(table(labels$domain, labels$truth), 1, max)) / 200)

  pairings <- as.matrix(expand.grid(rep(list(1:5), 4)))
  pairings <- pairings[apply(pairings, 1, anyDuplicated) == 0, ]
  agreement <- apply(pairings, 1, \(pairing) mean(pairing[labels$truth] == labels$domain))
  expect_equal(scores$accuracy, max(agreement))

  found <- c(dist(labels$domain)) == 0
  wanted <- c(dist(labels$truth)) == 0
  expect_equal(scores$f_score, 2 / (1 / mean(wanted[found]) + 1 / mean(found[wanted])))
})

test_that("accuracy finds the pairing that a greedy choice misses", {
  sizes <- c(5, 4, 4)
  expect_equal(score_domains(rep(c(1, 1, 2), sizes), rep(c(1, 2, 1), sizes))$accuracy, 8 / 13)
})

test_that("the embedding's measures equal cluster's, nnet's and the definition", {
  need_package("cluster", "nnet")
  tissue <- fitted_tissue(effect = 0.3)
  embedding <- tissue$fit$embedding
  domain <- tissue$fit$domain
  truth <- replace(tissue$domain, seq(1, 300, 7), "1")
  scores <- score_domains(tissue$fit, truth)

  widths <- cluster::silhouette(as.integer(domain), dist(embedding))[, "sil_width"]
  expect_equal(scores$silhouette, mean(widths), tolerance = 1e-5)

  centres <- apply(embedding, 2, tapply, domain, mean)
  scatter <- tapply(sqrt(rowSums((embedding - centres[domain, ])^2)), domain, mean)
  ratio <- \(i, j) (scatter[[i]] + scatter[[j]]) / sqrt(sum((centres[i, ] - centres[j, ])^2))
  worst <- sapply(1:3, \(i) max(sapply(setdiff(1:3, i), ratio, i)))
  expect_equal(scores$davies_bouldin, mean(worst))

  full <- nnet::multinom(truth ~ embedding, trace = FALSE, maxit = 1000)
  null <- nnet::multinom(truth ~ 1, trace = FALSE)
  expect_equal(scores$pseudo_r2, 1 - c(logLik(full) - full$edf) / c(logLik(null)), tolerance = 1e-4)
})

test_that("unlabelled spots are left out", {
  labels <- noisy_labels()
  expect_equal(
    score_domains(c(labels$domain, NA, 1, 2), c(labels$truth, 1, NA, "")),
    score_domains(labels$domain, labels$truth)
  )
  expect_error(score_domains(c(1, NA), c(NA, 1)), class = "cantons_error_mismatch")
})

test_that("spots that were not fitted are left out of the embedding's measures", {
  tissue <- simulate_tissue(200, 30, 3)
  object <- as_spe(tissue)
  object$in_tissue <- seq_len(200) > 20
  expect_message(object <- fit_quickly(object), "off the tissue")
  expect_equal(
    score_domains(object, tissue$domain),
    score_domains(object[, -(1:20)], tissue$domain[-(1:20)])
  )
})

test_that("trivial partitions have defined scores", {
  agreement <- \(domain, truth) unlist(score_domains(domain, truth)[1:6], use.names = FALSE)
  expect_equal(agreement(rep(1, 5), rep("a", 5)), rep(1, 6))
  expect_equal(agreement(1:5, 5:1), rep(1, 6))
  expect_equal(agreement(rep(1, 4), c(1, 1, 2, 2)), c(0, 0, 0.5, 0, 0.5, 0.5))
})

test_that("pair counts do not overflow on many spots", {
  halves <- rep(1:2, each = 1e5)
  expect_equal(score_domains(halves, 3 - halves)$ari, 1)
  expect_equal(score_domains(halves, rep(1:2, 1e5))$ari, 0, tolerance = 1e-4)
})

test_that("objects are scored against a column, and without a truth", {
  tissue <- fitted_tissue()
  expected <- score_domains(tissue$fit, tissue$domain)
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    object$annotation <- tissue$domain
    object <- fit_quickly(object)
    expect_equal(score_domains(object, "annotation"), expected)
    expect_error(score_domains(object, "anotation"), "annotation")
  }
  unsupervised <- score_domains(tissue$fit)
  expect_named(which(!is.na(unlist(unsupervised))), c("silhouette", "davies_bouldin"))
  expect_error(score_domains(1:3), "truth", class = "cantons_error_argument")
})
