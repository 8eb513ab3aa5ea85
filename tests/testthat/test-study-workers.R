test_that("sections are named by the user, their files or their order", {
  names_of <- \(...) names(cohort(...)$sections)
  expect_identical(names_of(c("data/a.rds", mine = "b.rds", "1.5")), c("a", "mine", "1.5"))
  expect_identical(names_of(c("a/outs", "b/outs")), c("a/outs", "b/outs"))
  expect_identical(names_of(list(1, 2), identity), c("section1", "section2"))
  expect_output(print(cohort(c("{a}", "b"))), '2 sections: "{a}" and "b"', fixed = TRUE)

  expect_error(cohort(c(a = "1", a = "2")), "distinct", class = "cantons_error_argument")
  expect_error(cohort(character()), "sections", class = "cantons_error_argument")
  expect_error(cohort("a", "readRDS"), "load", class = "cantons_error_argument")
})

test_that("each section gets the shared arguments and its own", {
  need_package("future")
  withr::local_seed(1)
  before <- .Random.seed
  sections <- cohort(c(a = 1, b = 2), \(n) n * 10)
  gather <- \(x, own, shared) c(x, own, shared)
  results <- map_sections(sections, gather, shared = 0, each = list(5, NULL))
  expect_identical(results, list(a = c(10, 5, 0), b = c(20, 0)))
  expect_identical(map_sections(sections, \(x) NULL), list(a = NULL, b = NULL))
  expect_identical(.Random.seed, before)
})

test_that("a failure names the section and stops the pass", {
  need_package("future")
  loaded <- c()
  load <- function(n) if ((loaded <<- n) == 2) stop("no {such} file") else n
  sections <- cohort(c(a = 1, b = 2, c = 3), load)
  error <- expect_error(map_sections(sections, identity), class = "cantons_error_section")
  expect_match(conditionMessage(error), 'load section "b".*no \\{such\\} file')
  expect_identical(loaded, 2)
  expect_error(map_sections(sections, read_tissue), '"a"', class = "cantons_error_argument")
})

test_that("a function travels with only the variables that it uses", {
  need_package("codetools")
  make <- function(rank) {
    baggage <- stats::runif(1e5)
    helper <- \(x) x + rank
    without_baggage(\(x) helper(x))
  }
  environment(make) <- asNamespace("cantons")
  expect_identical(make(2)(1), 3)
  expect_setequal(names(environment(make(2))), c("helper", "rank"))
  expect_identical(environment(environment(make(2))$helper)$baggage, NULL)
})

test_that("sections are read in other processes", {
  local_workers()
  tissue <- small_tissue()
  files <- c(a = withr::local_tempfile(), b = withr::local_tempfile())
  saveRDS(as_seurat(tissue), files[["a"]])
  saveRDS(as_spe(tissue), files[["b"]])
  results <- map_sections(cohort(files), \(x) list(Sys.getpid(), read_tissue(x)))
  for (result in results) {
    expect_false(result[[1]] == Sys.getpid())
    expect_tissue(result[[2]], tissue)
  }
  unlink(files[["b"]])
  expect_error(
    suppressWarnings(map_sections(cohort(files), ncol)), '"b"',
    class = "cantons_error_section"
  )
})

test_that("a loader's globals reach the workers, and a worker's death names its section", {
  local_workers()
  rlang::local_bindings(fatal_section = 2, .env = globalenv())
  load <- rlang::set_env(\(n) if (n == fatal_section) quit(save = "no") else n, globalenv())
  expect_identical(map_sections(cohort(c(a = 1, c = 3), load), sqrt), list(a = 1, c = sqrt(3)))
  expect_error(
    map_sections(cohort(c(a = 1, b = 2, c = 3, d = 4), load), sqrt), 'worker for section "b"',
    class = "cantons_error_section"
  )
})

test_that("the workers serve again after one has died", {
  local_workers()
  future::plan(future::multisession, workers = 2)
  load <- rlang::set_env(\(n) if (n == 0) quit(save = "no") else Sys.sleep(n), globalenv())
  expect_error(
    suppressWarnings(map_sections(cohort(c(a = 0, b = 5), load), is.null)), 'section "a"',
    class = "cantons_error_section"
  )
  sound <- cohort(c(a = 0.01, b = 0.01), load)
  expect_identical(map_sections(sound, is.null), list(a = TRUE, b = TRUE))
})

test_that("results can be joined as they arrive, in the order of the sections", {
  need_package("future")
  expect_identical(map_sections(cohort(1:4, identity), as.character, combine = paste0), "1234")
})

test_that("a cohort fitted on workers gives the domains of its sections in memory", {
  local_workers()
  tissue <- small_tissue(n_sections = 2)
  objects <- lapply(split(1:480, tissue$sample), \(spots) as_spe(take_spots(tissue, spots)))
  files <- c(withr::local_tempfile(), withr::local_tempfile())
  Map(saveRDS, objects, files)
  fit <- quick_fit(cohort(files))
  expect_gt(score_domains(fit$domain, get_fit(quick_fit(objects))$domain)$ari, 0.98)
  expect_identical(add_domains(objects[[2]], fit)$graphpca_domain, fit$domain[241:480])
})

test_that("workers get the threads that were asked for, and otherwise choose their own", {
  local_workers()
  expect_identical(on_workers(new_run(threads = 2))$threads, 2)
  expect_null(on_workers(new_run())$threads)
})

test_that("an hour's wait for the workers takes few looks, and a short one is not drawn out", {
  looks <- Reduce(\(waited, look) waited + poll_pause(waited), 1:200, 0, accumulate = TRUE)
  expect_gt(max(looks), 3600)
  expect_lte(min(looks[looks >= 1]), 1.15)
})
