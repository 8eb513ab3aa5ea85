tissue <- scattered_tissue(modalities = "adt")
both <- list(rna = tissue$counts, adt = tissue$adt)
views <- lapply(both, \(counts) t(scale(t(dense_normalize(counts, "log")))))
run <- new_run()

# The true domains, each time with some labels drawn at random.
bases <- withr::with_seed(1, lapply(c(a = 15, b = 30, c = 60, d = 100), function(wrong) {
  replace(as.integer(tissue$domain), sample(240, wrong), sample(4L, wrong, replace = TRUE))
}))

smodel <- function(x = both, ...) suppressMessages(run_smodel(x, 3, coords = tissue$coords, ...))

test_that("the ensemble's weights are Eq. 6 to 11", {
  with_gaps <- replace(bases, "a", list(replace(bases$a, 1:40, NA)))
  for (labels in list(bases, with_gaps, bases[1])) {
    for (tau in c(33, 100)) {
      weights <- call_core("ensemble_weights", bases = labels, tau = tau, run = run)
      expect_close(weights, dense_ensemble(labels, tau)$weights, 1e-3)
    }
  }
})

test_that("the spatial graph is Eq. 12 to 15", {
  study <- open_positions(tissue$coords, NULL, NULL, run)
  for (k in c(3, 12)) {
    graph <- graph_in_input_order(neighbour_graph(study, "information", run, k = k), study, run)
    expect_close(graph, dense_information(tissue$coords, k))
  }
})

test_that("each update of the published algorithm is Eq. 17 to 28", {
  anchors <- lapply(views, \(x) x[, 1:10 * 20])
  information <- dense_information(tissue$coords, 6)
  graph <- 0.01 * dense_ensemble(bases, 33)$graph + 0.2 * information
  for (steps in c(1, 2, 3, 6)) {
    fit <- call_core(
      "smodel",
      algorithm = list(
        kind = "published", views = lapply(views, \(x) scores_view(t(x))), anchors = anchors
      ),
      n_spots = 240, rank = 4,
      penalty = penalty_term(as_sparse(information), 0.2), max_iter = steps, tol = 0, run = run,
      ensemble = list(members = list(bases = bases, tau = 33), trust = rep(1, 4), weight = 0.01)
    )
    expected <- dense_smodel_updates(views, anchors, graph, 4, steps)
    expect_close(t(fit$embedding), expected$p, 1e-3)
    expect_close(do.call(rbind, fit$loadings), do.call(rbind, expected$loadings), 1e-3)
    expect_close(fit$weights, expected$alpha, 1e-3)
  }
})

test_that("the constrained algorithm is GraphPCA on the weighted views, with Eq. 28's weights", {
  information <- dense_information(tissue$coords, 6)
  ensemble <- dense_ensemble(bases, 33)$graph
  fit <- call_core(
    "smodel",
    algorithm = list(
      kind = "constrained", stacked = t(do.call(rbind, views)), widths = c(60L, 30L),
      priors = c(1, 1)
    ),
    n_spots = 240,
    penalty = penalty_term(as_sparse(information), 0.2), rank = 4, max_iter = 30, tol = 0,
    ensemble = list(members = list(bases = bases, tau = 33), trust = rep(1, 4), weight = 2),
    run = run
  )
  weighted <- t(do.call(rbind, Map(`*`, views, sqrt(fit$weights))))
  graph <- 2 * ensemble / mean(rowSums(ensemble)) + 0.2 * information
  expect_close(abs(fit$embedding), abs(dense_graphpca(weighted, graph, 4)$z), 1e-3)
  errors <- unlist(Map(\(x, b) norm(x - tcrossprod(b, fit$embedding), "F"), views, fit$loadings))
  expect_close(fit$weights, proportions(1 / errors), 1e-3)
})

test_that("both algorithms find the domains, and weigh the views", {
  for (algorithm in c("constrained", "published")) {
    base <- as.data.frame(bases[1:2])
    fit <- unfinished(smodel(base = base, algorithm = algorithm, impute = TRUE))
    expect_gt(ari(fit$domain, tissue$domain), 0.7)
    expect_named(fit$loadings, c("rna", "adt"))
    expect_named(fit$view_weights, c("rna", "adt", "rna_imputed"))
    expect_equal(sum(fit$view_weights), 1)
    expect_equal(rowSums(fit$domain_view_weights), c(`1` = 1, `2` = 1, `3` = 1))
  }
  expect_never_rises(fit$convergence$objective)
})

test_that("a view's weight depends neither on its units nor on its number of features", {
  weights <- function(adt) {
    smodel(list(rna = views$rna, adt = adt), base = bases, normalize = "none")$view_weights
  }
  expect_close(weights(1000 * views$adt), weights(views$adt), 1e-3)
  expect_close(weights(unname(rbind(views$adt, views$adt))), weights(views$adt), 1e-3)
})

test_that("a shuffled modality or a random base clustering does little harm", {
  clean <- ari(smodel(base = bases[1:2])$domain, tissue$domain)
  noise <- `colnames<-`(tissue$adt[, shuffled(240)], colnames(tissue$adt))
  fit <- smodel(c(both, noise = noise), base = bases[1:2])
  expect_gt(ari(fit$domain, tissue$domain), clean - 0.03)
  expect_lt(fit$view_weights[["noise"]], 0.1)
  fit <- smodel(base = c(bases[1:2], list(random = shuffled(240) %% 3)))
  expect_gt(ari(fit$domain, tissue$domain), clean - 0.03)
})

test_that("modalities are matched by their spots' names", {
  reordered <- list(rna = tissue$counts, adt = tissue$adt[, shuffled(240)])
  expect_identical(smodel(reordered, base = bases)$domain, smodel(base = bases)$domain)
  colnames(reordered$adt) <- paste0("other", 1:240)
  expect_error(smodel(reordered), "adt", class = "cantons_error")
})

test_that("base clusterings are columns or a table, of any type and the right length", {
  table <- data.frame(a = letters[bases$a], b = factor(replace(bases$b, 1:9, NA)))
  object <- as_spe(tissue)
  object$a <- table$a
  object$b <- table$b
  expected <- smodel(tissue$counts, base = table)$domain
  expect_identical(run_smodel(object, 3, base = c("a", "b"))$smodel_domain, expected)
  expect_error(smodel(base = list(short = 1:7)), "short", class = "cantons_error")
  expect_cantons_error(run_smodel(object, 3, base = "c"), "unknown_name")
})

test_that("the published algorithm runs on its authors' views with their best base clusterings", {
  views <- lapply(rlang::set_names(paste0("smodel_view", 1:3)), read_section, name = "sim_triple")
  section <- views[[1]]
  bases <- section$spots[paste0("base", 1:6)]
  best <- bases[order(-vapply(bases, ari, 1, section$domain))[1:2]]
  fit <- unfinished(run_smodel(
    lapply(views, `[[`, "counts"), 5,
    base = best, algorithm = "published", normalize = "none", coords = section$coords
  ))
  expect_gt(fit$convergence$iterations, 5)
  expect_gt(ari(fit$domain, section$domain), 0.8)
})
