test_that("a container's or a job's allowance is the least limit of its control groups", {
  root <- withr::local_tempdir()
  write <- function(path, ...) {
    dir.create(dirname(file.path(root, path)), showWarnings = FALSE, recursive = TRUE)
    writeLines(c(...), file.path(root, path))
  }
  allowance <- \() memory_allowance(file.path(root, "self"), root)
  expect_identical(allowance(), Inf)

  write("self", "0::/slurm/job/step")
  write("slurm/job/step/memory.max", "max")
  expect_identical(allowance(), Inf)
  write("slurm/job/memory.max", "8000000000")
  write("slurm/other/memory.max", "1000")
  expect_identical(allowance(), 8e9)
  write("memory.max", "4000000000")
  expect_identical(allowance(), 4e9)

  write("self", "5:cpu,cpuacct:/elsewhere", "4:memory:/slurm/job")
  write("memory/slurm/job/memory.limit_in_bytes", "2000000000")
  expect_identical(allowance(), 2e9)
})

test_that("graphs that would not fit are refused, with the estimate and a way out", {
  points <- matrix(as.double(1:4000), ncol = 2)
  rlang::local_options(cantons.memory = 1e7)
  expect_s4_class(adaptive_graph(points, sigma = 0.5), "dgCMatrix")
  expect_cantons_error(adaptive_graph(points, 500, 0.5), "memory", "0.08 GB.*neighbours")
  expect_cantons_error(spatial_graph(points, k = 500), "memory", "0.04 GB")
})
