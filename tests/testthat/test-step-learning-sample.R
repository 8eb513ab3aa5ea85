test_that("a sample of patches holds every kind of patch, however rare", {
  local_small_sample()
  for (rare in c(250, 7350, 19950)) {
    values <- withr::with_seed(1, matrix(stats::rnorm(4e4), ncol = 2))
    values[rare + -49:50, 1] <- 3
    spots <- learning_rows(values, one_batch(nrow(values)))
    expect_length(spots, 1500)
    expect_in(rare, spots)
  }
})

test_that("what is learned on a sample labels all spots, in every section and container", {
  local_small_sample()
  tissue <- simulate_tissue(2500, 60, 4, "rare", "cell", n_sections = 2, batch_effect = 0.7)
  fit <- suppressMessages(find_domains(tissue$counts, 4, tissue$coords, tissue$sample))
  expect_gt(ari(fit$domain, tissue$domain), 0.9)
  expect_gt(mean(fit$domain[tissue$domain == "4"] == "4"), 0.8)
  expect_gt(ari(cluster_domains(fit, 4)$domain, fit$domain), 0.95)
  expect_gt(
    mean(predict(fit, tissue$counts, tissue$coords, tissue$sample)$domain == fit$domain), 0.99
  )

  need_package("future", "DelayedArray")
  delayed <- DelayedArray::DelayedArray(tissue$counts)
  expect_identical(
    suppressMessages(find_domains(delayed, 4, tissue$coords, tissue$sample))$domain, fit$domain
  )
  objects <- lapply(split_sections(tissue[names(tissue) != "cell_type"]), as_spe)
  expect_identical(suppressMessages(find_domains(cohort(objects, identity), 4))$domain, fit$domain)
})

test_that("large tissue in a cohort is loaded three times, and a panel on disk is read once", {
  need_package("future", "DelayedArray")
  local_small_sample()
  rlang::local_options(rlib_message_verbosity = "quiet")
  tissue <- simulate_tissue(1200, 40, 3, n_sections = 2)
  objects <- lapply(split_sections(tissue[names(tissue) != "cell_type"]), as_spe)
  loads <- 0
  load <- function(i) {
    loads <<- loads + 1
    objects[[i]]
  }
  find_domains(cohort(1:2, load), 3)
  expect_identical(loads / 2, 3)

  expected <- find_domains(tissue$counts, 3, tissue$coords, tissue$sample)
  columns_read <- 0
  extract <- extract_block
  counting <- function(matrix, rows = NULL, columns = NULL) {
    columns_read <<- columns_read + length(columns) * !is_in_memory(matrix)
    extract(matrix, rows, columns)
  }
  local_mocked_bindings(extract_block = counting, block_columns = 700)
  fit <- \(counts) find_domains(counts, 3, tissue$coords, tissue$sample)
  expect_identical(fit(DelayedArray::DelayedArray(tissue$counts))$domain, expected$domain)
  expect_identical(columns_read, 2400)

  # With more features than are used, only the selected ones are held.
  local_mocked_bindings(tuning = replace(tuning, "features", 25))
  local_nothing_held()
  expect_identical(fit(DelayedArray::DelayedArray(tissue$counts))$domain, fit(tissue$counts)$domain)
})

test_that("a run of spots has the same graph whether or not edges leave it", {
  tissue <- simulate_tissue(100, n_sections = 3)
  graph <- spatial_graph(tissue$coords, sample = tissue$sample)
  dimnames(graph) <- list(NULL, NULL)
  for (spots in list(1:100, 101:200, 201:300, 50:150, 7, c(1:100, 201:300))) {
    expect_identical(sub_graph(graph, spots), graph[spots, spots, drop = FALSE])
  }
})

test_that("a matrix that stays in the core gives the rows and the results of one in R", {
  graph <- spatial_graph(simulate_tissue(300)$coords)
  values <- withr::with_seed(1, matrix(stats::rnorm(900), 300))
  smooth <- \(values) smooth_over(values, standard_penalty(graph), new_run())
  part <- list(
    view = scores_view(values), loadings = diag(3), pool = list(), temper = NULL,
    centres = numeric(3), spot_weights = rep(1, 300), rotation = diag(3)
  )
  encode <- \(keep) {
    call_core(
      "encode",
      parts = list(part), gaps = NULL, penalty = standard_penalty(graph), keep = keep,
      run = new_run()
    )
  }
  kept <- new_kept(encode(TRUE), dim(values), new_run())
  gc()
  expect_identical(dim(kept), dim(values))
  expect_identical(kept[c(300, NA, 2), , drop = FALSE], encode(FALSE)[c(300, NA, 2), ])
  expect_identical(smooth(kept), smooth(encode(FALSE)))
  exact <- smooth_over(values, standard_penalty(graph), new_run(), exact = TRUE)
  expect_close(encode(FALSE), exact, 0.03)
})

test_that("a graph that stays in the core smooths and votes as one in R does", {
  run <- new_run()
  study <- open_positions(simulate_tissue(300)$coords, NULL, NULL, run)
  graphs <- lapply(c(FALSE, TRUE), \(keep) neighbour_graph(study, "knn", run, keep = keep))
  values <- withr::with_seed(1, matrix(stats::rnorm(900), 300))
  use <- function(graph) {
    list(
      typical_weight(graph), smooth_over(values, standard_penalty(graph, 3), run),
      neighbour_agreement(1 + (values[, 1] > 0), graph, run)
    )
  }
  expect_identical(use(graphs[[2]]), use(graphs[[1]]))
})

test_that("a domain that all spots of large tissue would lose keeps its spots of the sample", {
  need_package("future")
  local_small_sample()
  rlang::local_options(rlib_message_verbosity = "quiet")
  tissue <- simulate_tissue(1300, 40, 3, n_sections = 2, effect = 3, mixing = 0.1)
  sections <- split_sections(tissue[names(tissue) != "cell_type"])
  sections[[1]] <- take_spots(sections[[1]], shuffled(1300)[1:1100])
  objects <- lapply(sections, as_spe)
  expected <- get_fit(find_domains(objects, 3))
  label <- label_like
  local_mocked_bindings(label_like = function(...) {
    clusters <- label(...)
    replace(clusters, "labels", list(pmin(clusters$labels, 2L)))
  })
  for (x in list(objects, cohort(objects, identity))) {
    fit <- get_fit(find_domains(x, 3))
    restored <- fit$domain == "3"
    expect_gt(sum(restored), 100)
    expect_gt(max(proportions(table(expected$domain[restored]))), 0.9)
    expect_identical(unique(fit$confidence[restored]), 0)
  }
})

test_that("the scores of large tissue follow from its embedding", {
  local_small_sample()
  tissue <- simulate_tissue(2500, 60, 4, resolution = "cell")
  fit <- suppressMessages(find_domains(tissue$counts, 4, tissue$coords))
  expect_length(fit$pictures, 0)
  rough <- replace(fit, "params", list(replace(fit$params, "lambda", 0)))
  scores <- predict(rough, tissue$counts, tissue$coords, batch = FALSE)$embedding
  # What is left is the residual of a rough solution.
  for (rows in list(order(fit$place), 900:1)) {
    unsmoothed <- unsmoothed_scores(fit, rows, NULL, new_run())
    expect_close(unsmoothed[seq_along(rows), , drop = FALSE], scores[rows, ], 0.05)
  }
})
