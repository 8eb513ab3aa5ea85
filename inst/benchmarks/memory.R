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

# Runs in a process of its own.
measure_fit <- function(method, section) {
  times <- system.time(used <- cost(fit_section(getExportedValue("cantons", method), section)))
  c(user_seconds = times[["user.self"]], system_seconds = times[["sys.self"]], used["extra_gb"])
}

section <- large_section("135 genes", sized(1e6, 6000))
ways <- c("nothing", names(idle_functions))
costs <- over(method = c("find_domains", "run_graphpca"), without = ways, fun = \(method, without) {
  if (without != "nothing") {
    withr::local_envvar(LD_PRELOAD = compile_library(idle_functions[[without]]))
  }
  in_child(measure_fit, method, section)
})
save_result(costs, "memory")
