tissue <- plain_tissue()
fit <- \(x, ...) quick_fit(x, coords = tissue$coords, ...)

test_that("a panic arrives as a condition, with its text intact, and the core goes on", {
  expect_cantons_error(call_core("%s%n{x}", run = new_run()), "panic", "%s%n{x}", fixed = TRUE)
  expect_s3_class(fit(tissue$counts), "cantons_fit")
})

test_that("a fit leaves the threads of R's BLAS as they were, also when it fails", {
  before <- rust_blas_threads(2L)
  withr::defer(rust_blas_threads(before))
  skip_if(rust_blas_threads(2L) != 2, "This BLAS has no threads to set.")
  during <- NULL
  withCallingHandlers(fit(tissue$counts), cantons_message = function(message) {
    during <<- rust_blas_threads(1L)
    invokeRestart("muffleMessage")
  })
  expect_identical(c(during, rust_blas_threads(2L)), 1:2)
  expect_cantons_error(fit(-tissue$counts), "values")
  expect_identical(rust_blas_threads(2L), 2L)
})

test_that("malformed sparse matrices are refused", {
  good <- tissue$counts
  with_slot <- \(slot, value) `attr<-`(good, slot, value)
  malformed <- list(
    with_slot("i", replace(good@i, 1:2, good@i[2:1])),
    with_slot("i", replace(good@i, 2, good@i[[1]])),
    with_slot("i", replace(good@i, length(good@i), 60L)),
    with_slot("i", replace(good@i, 1, -1L)),
    with_slot("i", replace(good@i, 1, NA)),
    with_slot("p", replace(good@p, 2:3, good@p[3:2])),
    with_slot("p", replace(good@p, 241, 1e8L)),
    with_slot("p", good@p[-241]),
    with_slot("x", good@x[-1])
  )
  for (counts in malformed) {
    expect_error(fit(counts), "sparse", class = "cantons_error")
  }
})

test_that("fits run in forked processes", {
  skip_on_os("windows")
  expected <- find_domains(tissue$counts, 3, coords = tissue$coords, threads = 2)
  forked <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
    find_domains(tissue$counts, 3, coords = tissue$coords, threads = 2)
  })
  expect_identical(forked, list(expected, expected))
})

test_that("Ctrl-C stops a job that would not end, and the core goes on", {
  skip_on_os("windows")
  hears_signal <- parallel::mcparallel(tryCatch(interrupt = \(condition) TRUE, {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(0.2)
    FALSE
  }))
  skip_if_not(parallel::mccollect(hears_signal)[[1]], "R ignores Ctrl-C in a background job")
  started <- withr::local_tempfile()
  child <- parallel::mcparallel({
    outcome <- tryCatch(interrupt = \(condition) "interrupted", {
      file.create(started)
      run_jgrnmf(
        tissue$counts,
        algorithm = "published", max_iter = 1e9, tol = 0, alpha_expression = 0,
        coords = tissue$coords
      )
    })
    list(outcome, fit(tissue$counts)$domain)
  })
  result <- NULL
  withr::defer(if (is.null(result)) tools::pskill(child$pid, tools::SIGKILL))
  while (!file.exists(started)) Sys.sleep(0.05)
  Sys.sleep(0.5)
  tools::pskill(child$pid, tools::SIGINT)
  result <- parallel::mccollect(child, wait = FALSE, timeout = 60)
  expect_identical(result[[1]], list("interrupted", fit(tissue$counts)$domain))
})

test_that("the core refuses an unknown word, an unknown key and a missing key", {
  study <- open_positions(tissue$coords, NULL, NULL, new_run())
  expect_cantons_error(neighbour_graph(study, "nearest", new_run()), "panic", "nearest is unknown")
  sample <- \(...) call_core("even_sample", ..., run = new_run())
  expect_identical(sample(n = 6, size = 3), c(1L, 3L, 5L))
  expect_cantons_error(sample(n = 6), "panic", "size is missing")
  expect_cantons_error(sample(n = 6, size = 3, step = 1), "panic", "step is unknown")
  expect_cantons_error(sample(n = 6, size = 2.5), "panic", "size: expected a count")
})
