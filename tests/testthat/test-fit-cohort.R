# Three sections of different sizes, the second of which lacks some genes.
tissue <- simulate_tissue(1200, 50, 3, resolution = "cell", n_sections = 3)
types <- split(tissue$cell_type, tissue$sample)
sections <- split_sections(tissue[names(tissue) != "cell_type"])
kept <- lapply(c(900, 1200, 1100), \(n) shuffled(1200)[seq_len(n)])
sections <- Map(take_spots, sections, kept)
types <- Map(`[`, types, kept)
sections[[2]]$counts <- sections[[2]]$counts[50:3, ]
truth <- unlist(lapply(sections, `[[`, "domain"))

large_objects <- function(frame = parent.frame()) {
  need_package("future")
  local_small_sample(frame)
  rlang::local_options(rlib_message_verbosity = "quiet", .frame = frame)
  lapply(sections, as_spe)
}

test_that("a large cohort has the fields of its sections in memory", {
  objects <- large_objects()
  fit <- find_domains(cohort(objects, identity), 3)
  expected <- get_fit(find_domains(objects, 3))
  # Their genes differ, and so do the patches that they learn from.
  expect_gt(ari(fit$domain, truth), ari(expected$domain, truth) - 0.03)
  expect_equal(fit[c("coords", "depth", "place")], expected[c("coords", "depth", "place")])
  expect_identical(as.integer(fit$sample), as.integer(expected$sample))
  expect_identical(dimnames(fit$embedding), dimnames(expected$embedding))
  expect_false(is.unsorted(-table(fit$domain)))
  fit <- find_domains(cohort(objects, identity), 3, batch = FALSE)
  rough <- replace(fit, "params", list(replace(fit$params, "lambda", 0)))
  scores <- predict(rough, objects)
  unsmoothed <- unsmoothed_scores(fit, seq_along(fit$place), NULL, new_run())
  expect_close(unsmoothed, get_fit(scores)$embedding, 0.05)
})

test_that("past a limit a cohort keeps its labels, and no embedding", {
  objects <- large_objects()
  study <- cohort(objects, identity)
  whole <- find_domains(study, 3)
  rlang::local_options(cantons.embedded_spots = 3000)
  fit <- find_domains(study, 3)
  fields <- c("domain", "confidence", "coords", "sample", "depth", "loadings")
  expect_identical(fit[fields], whole[fields])
  expect_identical(dim(fit$embedding), c(3200L, 0L))

  expect_output(print(summary(fit)), "3200 spots in 3 sections, rank 32")
  expect_draws(plot_domains(fit))
  expect_gt(score_domains(fit, truth)$ari, 0.9)
  expect_identical(domain_markers(fit, data = study), domain_markers(whole, data = study))
  expect_identical(domain_contacts(fit), domain_contacts(whole))
  expect_cantons_error(cluster_domains(fit, 4), "no_fit", "cantons.embedded_spots")
  expect_cantons_error(denoise(fit), "no_fit", "keeps no embedding")
  expect_cantons_error(find_domains(study, NULL), "n_domains")

  named <- name_domains(fit, c(`1` = "a", `2` = "b", `3` = "b"))
  again <- get_fit(predict(named, objects[[1]]))
  expect_gt(mean(again$domain == named$domain[1:900]), 0.97)
  expect_identical(ncol(again$embedding), 32L)
  expect_gt(mean(predict(fit, study)$domain == fit$domain), 0.97)
})

test_that("labels without an embedding are written over an earlier result", {
  objects <- large_objects()
  rlang::local_options(cantons.embedded_spots = 3000)
  fit <- find_domains(cohort(objects, identity), 3)
  for (object in list(objects[[3]], as_seurat(sections[[3]]))) {
    written <- add_domains(find_domains(object, 2), fit, section = 3)
    expect_identical(read_result(written)$domain, fit$domain[2101:3200])
    expect_false("cantons" %in% container_reduction_names(written))
    expect_draws(plot_domains(written))
    expect_gt(ari(get_fit(predict(get_fit(written), objects[[1]]))$domain, truth[1:900]), 0.9)
  }
})

test_that("cell types and a graph reach a large cohort's workers, in three passes", {
  objects <- large_objects()
  objects <- Map(\(object, type) `$<-`(object, "type", type), objects, types)
  loads <- 0
  study <- cohort(objects, function(object) {
    loads <<- loads + 1
    object
  })
  by_column <- find_domains(study, 3, cell_types = "type")
  expect_identical(loads / 3, 3)
  expect_named(by_column$view_weights, c("main", "cell_types"))
  expect_gt(ari(by_column$domain, truth), 0.9)
  by_values <- find_domains(study, 3, cell_types = unlist(types, use.names = FALSE))
  expect_identical(by_values$domain, by_column$domain)
  expect_gt(mean(predict(by_column, study)$domain == by_column$domain), 0.97)

  graph <- spatial_graph(objects, k = 10)
  expect_gt(ari(find_domains(study, 3, graph = graph)$domain, truth), 0.9)
  graph[1, 3200] <- graph[3200, 1] <- 1
  expect_cantons_error(find_domains(study, 3, graph = graph), "graph", "two sections")
})

test_that("a section that changes before it is labelled is named", {
  objects <- large_objects()
  loads <- 0
  shrinking <- \(object) if ((loads <<- loads + 1) > 6) object[, -1] else object
  expect_cantons_error(find_domains(cohort(objects, shrinking), 3), "changed", names(objects)[[1]])
})

test_that("a large cohort may have tiny sections, empty spots and batches that span sections", {
  objects <- large_objects()
  tiny <- lapply(c(few = 5, one = 1), \(n) as_spe(take_spots(sections[[3]], seq_len(n + 1)))[, -1])
  objects <- c(objects, tiny)
  SummarizedExperiment::assay(objects[[2]])[, 1:3] <- 0
  SummarizedExperiment::assay(objects$few)[] <- 0
  objects <- Map(\(object, slide) `$<-`(object, "slide", slide), objects, c(1, 2, 1, 2, 1))
  for (batch in list(NULL, "slide")) {
    fit <- find_domains(cohort(objects, identity), 3, batch = batch)
    expect_false(anyNA(fit$domain))
    expect_gt(ari(fit$domain[1:3200], truth), 0.9)
  }
  expect_identical(as.vector(fit$batch), as.character(rep(c(1, 2, 1, 2, 1), fit$params$sections)))
  expect_setequal(fit$batch_effects$batch, c("1", "2"))
  rlang::local_options(rlib_message_verbosity = "default")
  said <- capture_messages(find_domains(cohort(objects, identity), 3))
  expect_match(grep("no counts", said, value = TRUE), "^8 spots")
})
