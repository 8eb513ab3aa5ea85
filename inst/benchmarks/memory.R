# What each way of managing memory is worth: a fit's cost with one of them switched off. Linux only.

# Preloaded, these take the place of the C library's functions.
idle_functions <- c(
  "huge pages" = "int madvise(void *start, unsigned long length, int advice) { return 0; }",
  malloc_trim = "int malloc_trim(unsigned long pad) { return 0; }"
)

compile_library <- function(code) {
  file <- tempfile(fileext = ".c")
  writeLines(code, file)
  callr::rcmd("SHLIB", file, fail_on_status = TRUE)
  sub("[.]c$", ".so", file)
}

# Runs in a process of its own. "gc() in f" makes gc() do nothing when the package's f() calls it.
measure_fit <- function(method, section, without) {
  if (startsWith(without, "gc() in ")) {
    caller <- asNamespace("cantons")[[sub(".* ", "", without)]]
    stopifnot(is.function(caller))
    collect <- gc
    unless_caller <- \(...) if (!identical(sys.function(-1), caller)) collect(...)
    unlockBinding("gc", baseenv())
    assign("gc", unless_caller, baseenv())
  }
  times <- system.time(used <- cost(fit_section(getExportedValue("cantons", method), section)))
  c(user_seconds = times[["user.self"]], system_seconds = times[["sys.self"]], used["extra_gb"])
}

costs_without <- function(ways, input, method, section) {
  over(input = input, method = method, without = c("nothing", ways), fun = function(without, ...) {
    if (without %in% names(idle_functions)) {
      withr::local_envvar(LD_PRELOAD = compile_library(idle_functions[[without]]))
    }
    in_child(measure_fit, method, section, without)
  })
}

in_memory <- function(method) {
  cells <- large_section("135 genes", sized(1e6, 6000))
  ways <- c("huge pages", "malloc_trim", "gc() in make_room")
  costs_without(ways, "a million cells", method, cells)
}

on_disk <- function() {
  bins <- large_section("5,000 genes", sized(1.5e5, 3000))
  file <- withr::local_tempfile(fileext = ".h5")
  stored <- HDF5Array::writeTENxMatrix(bins$counts, file, group = "counts", level = 1)
  ways <- c("malloc_trim", "gc() in read_block")
  costs_without(ways, "150,000 bins in HDF5", "run_graphpca", with_counts(bins, stored))
}

as_cohort <- function() {
  cells <- large_section("135 genes", sized(4e5, 6000))
  file <- withr::local_tempfile(fileext = ".rds")
  saveRDS(as_spe(cells), file, compress = FALSE)
  copies <- file.path(withr::local_tempdir(), paste0("section", 1:3, ".rds"))
  file.symlink(file, copies)
  sections <- list(counts = cohort(copies), domain = cells$domain)
  ways <- c("malloc_trim", "gc() in run_section")
  costs_without(ways, "a cohort of 3 x 400,000 cells", "run_graphpca", sections)
}

costs <- rbind(in_memory("find_domains"), in_memory("run_graphpca"), on_disk(), as_cohort())
save_result(costs, "memory")
