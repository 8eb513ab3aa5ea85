# What holds for every fitting function.

tissue <- scattered_tissue()

for (fitter in fitting_functions) {
  fit_with <- function(counts = tissue$counts, coords = tissue$coords, n_domains = 3, ...) {
    suppressMessages(get(fitter)(counts, n_domains, coords = coords, ...))
  }
  clean <- fit_with(threads = 1)

  test_that(paste0(fitter, "(): the order of spots and genes does not matter"), {
    order <- shuffled(240)
    reordered <- fit_with(tissue$counts[, order], tissue$coords[order, ])
    expect_identical(reordered$domain, clean$domain[order])
    expect_gt(ari(fit_with(tissue$counts[shuffled(60), ])$domain, clean$domain), 0.97)
  })

  test_that(paste0(fitter, "(): positions can be moved, mirrored and rescaled"), {
    mirrors <- list(diag(c(-1, 1)), -diag(2), 1 - diag(2))
    for (map in Map(`*`, mirrors, c(1e-4, 1, 1e4))) {
      expect_identical(fit_with(coords = (tissue$coords + 7e5) %*% map)$domain, clean$domain)
    }
  })

  test_that(paste0(fitter, "(): the number of threads changes nothing"), {
    large <- simulate_tissue(2500, 40, 3)
    fit_on <- \(threads) fit_with(large$counts, large$coords, threads = threads)
    expect_identical(fit_on(1), fit_on(2))
  })

  test_that(paste0(fitter, "(): R's random stream is neither used nor moved"), {
    withr::local_seed(7, .rng_kind = "L'Ecuyer-CMRG")
    before <- .Random.seed
    expect_identical(fit_with(), clean)
    predict(fit_with(n_domains = "auto"), tissue$counts, tissue$coords)
    cluster_domains(clean, 2, "leiden")
    expect_identical(.Random.seed, before)
  })

  test_that(paste0(fitter, "(): tiny and degenerate tissue gives finite results"), {
    part <- function(genes, spots, places = spots) {
      counts <- unname(as.matrix(tissue$counts)[genes, spots, drop = FALSE]) + 1
      list(counts, unname(tissue$coords[places, , drop = FALSE]))
    }
    cases <- list(
      "one spot" = part(1:60, 1), "two spots" = part(1:60, 1:2), "three spots" = part(1:60, 1:3),
      "one gene" = part(1, 1:40), "one value" = part(1, 1),
      "one profile" = part(1:9, rep(1, 9), 1:9), "two positions" = part(1:60, 1:60, rep(1:2, 30)),
      "two distinct spots" = part(1:9, rep(1:2, 9))
    )
    cases$`one count` <- list(replace(0 * cases$`one profile`[[1]], 1, 1), cases$`one profile`[[2]])
    for (case in names(cases)) {
      for (n_domains in list(NULL, 1, "auto")) {
        fit <- unfinished(fit_with(cases[[case]][[1]], cases[[case]][[2]], n_domains))
        numbers <- c(fit$domain, fit$confidence, fit$embedding, fit$loadings, fit$view_weights)
        expect_true(all(is.finite(unlist(numbers))), label = case)
        expect_output(print(summary(fit)), "domain")
      }
    }
    expect_identical(nlevels(do.call(fit_with, c(cases$`three spots`, 3))$domain), 3L)
    expect_cantons_error(do.call(fit_with, c(cases$`two spots`, 3)), "n_domains")
    expect_cantons_error(do.call(fit_with, c(cases$`two distinct spots`, 3)), "n_domains")
  })

  test_that(paste0(fitter, "(): a graph may leave spots, or all of them, without edges"), {
    graph <- spatial_graph(tissue$coords)
    graph[1:20, ] <- graph[, 1:20] <- 0
    for (edges in list(graph, 0 * graph)) {
      fit <- fit_with(coords = NULL, graph = edges)
      expect_true(all(is.finite(c(fit$embedding, fit$confidence))))
      expect_gt(ari(fit$domain, tissue$domain), 0.7)
    }
  })

  test_that(paste0(fitter, "(): tissue without structure is one domain, with a message"), {
    mixed <- small_tissue(layout = "none", resolution = "cell")
    expect_message(
      fit <- get(fitter)(mixed$counts, "auto", coords = mixed$coords),
      class = "cantons_message_no_structure"
    )
    expect_identical(levels(fit$domain), "1")
  })
}

test_that("a session that has drawn no random number is left without a seed", {
  withr::local_preserve_seed()
  rlang::env_unbind(globalenv(), ".Random.seed")
  run_jgrnmf(tissue$counts, 3, coords = tissue$coords)
  expect_false(exists(".Random.seed", globalenv()))
})

test_that("the shared arguments are checked", {
  bad <- list(n_domains = 0, n_domains = 2.5, seed = NA, threads = 0, verbose = "yes", name = "")
  for (fitter in fitting_functions) {
    for (i in seq_along(bad)) {
      arguments <- c(list(tissue$counts, coords = tissue$coords), bad[i])
      expect_cantons_error(do.call(fitter, arguments), "argument", names(bad)[[i]])
    }
  }
})
