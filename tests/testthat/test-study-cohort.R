# Sections of different sizes and genes, with the smaller one first.
pair <- plain_tissue(n_sections = 2, batch_effect = 0.3)
sections <- rlang::set_names(split_sections(pair), c("small", "{large}"))
sections$small <- take_spots(sections$small, shuffled(240)[1:200])
sections$small$counts <- sections$small$counts[60:3, ]
truth <- unlist(lapply(sections, `[[`, "domain"))

in_memory <- function(held = FALSE, frame = parent.frame()) {
  need_package("future")
  rlang::local_options(rlib_message_verbosity = "quiet", .frame = frame)
  if (!held) local_nothing_held(frame)
  lapply(sections, as_spe)
}

test_that("a cohort gives the GraphPCA of its sections in memory", {
  objects <- in_memory()
  for (batch in list(NULL, FALSE)) {
    fit <- quick_fit(cohort(objects, identity), batch = batch, features = 40)
    expected <- get_fit(quick_fit(objects, batch = batch, features = 40))
    expect_identical(fit$domain, expected$domain)
    expect_close(fit$loadings, expected$loadings, 1e-3)
  }
  expect_close(fit$embedding, expected$embedding, 1e-3)
  expect_identical(fit$params$sections, c(small = 200L, `{large}` = 240L))
  expect_equal(spatial_genes(cohort(objects, identity)), spatial_genes(objects), tolerance = 1e-5)
})

test_that("every method fits a cohort, predicts on one, and writes into its sections", {
  objects <- in_memory()
  for (fitter in fitting_functions) {
    fit <- get(fitter)(cohort(objects, identity), 3)
    expect_gt(ari(fit$domain, truth), 0.8, label = fitter)
    expect_gt(mean(predict(fit, cohort(objects, identity))$domain == fit$domain), 0.9)
    expect_identical(read_result(add_domains(objects[[2]], fit))$domain, fit$domain[201:440])
  }
})

test_that("the number of passes does not depend on the iterations", {
  objects <- in_memory()
  passes <- function(max_iter) {
    loads <- 0
    load <- function(i) {
      loads <<- loads + 1
      objects[[i]]
    }
    unfinished(run_jgrnmf(cohort(1:2, load), alpha_expression = 0, max_iter = max_iter))
    loads / 2
  }
  expect_identical(passes(2), passes(50))
  expect_in(passes(2), 2:8)
})

test_that("a small cohort is loaded once, and gives every method's fit in memory", {
  uneven <- in_memory(held = TRUE)
  objects <- lapply(uneven, \(object) object[rownames(uneven$small), ])
  load <- function(i) {
    loads <<- loads + 1
    objects[[i]]
  }
  for (fitter in list(run_graphpca, run_jgrnmf, run_smodel)) {
    loads <- 0
    fit <- fitter(cohort(c(small = 1, `{large}` = 2), load), 3)
    expected <- get_fit(fitter(objects, 3))
    expect_identical(loads, 2)
    expect_identical(fit$domain, expected$domain)
    expect_close(fit$embedding, expected$embedding)
    expect_identical(fitter(cohort(uneven, identity), 3)$domain, expected$domain)
  }
  expect_equal(spatial_genes(cohort(uneven, identity)), spatial_genes(uneven), tolerance = 1e-5)
})

test_that("a cohort with one section too large to hold is held nowhere", {
  objects <- in_memory(held = TRUE)
  entries <- vapply(sections, \(section) length(section$counts@x), 1)
  local_mocked_bindings(held_bytes = \() 2 * entry_bytes * mean(entries))
  study <- open_study(cohort(objects, identity), new_reading(), new_run())
  expect_null(study$modalities[[1]]$parts)
  expect_identical(quick_fit(cohort(objects, identity))$domain, get_fit(quick_fit(objects))$domain)
})

test_that("a cohort says once which features it leaves out", {
  need_package("future")
  with_control <- function(section) {
    rownames(section$counts)[[5]] <- "NegControlProbe_1"
    as_spe(section)
  }
  controlled <- cohort(split_sections(pair), with_control)
  for (fitter in list(quick_fit, find_domains)) {
    expect_length(grep("1 control feature", capture_messages(fitter(controlled, 3))), 1)
  }
})

test_that("a graph may not join the sections of a cohort", {
  objects <- in_memory()
  graph <- spatial_graph(objects)
  fit <- \(...) quick_fit(cohort(objects, identity), ...)
  expect_close(fit(graph = graph)$embedding, fit()$embedding)
  graph[1, 440] <- graph[440, 1] <- 1
  expect_cantons_error(fit(graph = graph), "graph", "two sections")
  expect_cantons_error(fit(lambda_expression = 1), "argument", "cohort")
  expect_cantons_error(fit(batch = truth), "argument", "batch")
})

test_that("a section that is bad, or that changes between passes, is named", {
  objects <- in_memory()
  loads <- 0
  shrinking <- function(object) {
    if ((loads <<- loads + 1) > 2 && ncol(object) == 200) object[, -1] else object
  }
  expect_cantons_error(quick_fit(cohort(objects, shrinking)), "changed", "small")
  SummarizedExperiment::assay(objects[[2]])[1, 1] <- NA
  expect_cantons_error(quick_fit(cohort(objects, identity)), "values", "{large}", fixed = TRUE)
})

test_that("workers give the domains that one process gives", {
  objects <- in_memory()
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  Map(saveRDS, objects, files)
  local_workers()
  on_workers <- find_domains(cohort(files), 3)
  future::plan(future::sequential)
  expect_identical(on_workers$domain, find_domains(cohort(files), 3)$domain)
})
