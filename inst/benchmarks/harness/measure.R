# Time and memory.

# The median over `times` runs.
seconds <- function(code, times = 1) {
  code <- substitute(code)
  caller <- parent.frame()
  stats::median(replicate(times, system.time(eval(code, caller))[["elapsed"]]))
}

# A line of Linux's account of this process: "VmRSS" is its memory now, and "VmHWM" the peak.
process_gb <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE, fixed = TRUE)
  as.numeric(gsub("[^0-9]", "", line)) * 1024 / 1e9
}

# The seconds that `code` takes, and its peak memory beyond what the process held before. Memory
# that earlier work has freed is reused unseen, so take that figure first thing in in_child().
cost <- function(code) {
  gc()
  writeLines("5", "/proc/self/clear_refs") # starts the peak afresh
  before <- process_gb("VmRSS")
  elapsed <- system.time(code, gcFirst = FALSE)[["elapsed"]]
  c(seconds = elapsed, extra_gb = process_gb("VmHWM") - before)
}

# Runs fun(...) in a new R process that holds only the harness and the arguments.
in_child <- function(fun, ...) {
  environment(fun) <- globalenv()
  run <- function(setup, fun, arguments) {
    source(setup)
    do.call(fun, arguments)
  }
  callr::r(run, list(bench_path("setup.R"), fun, list(...)))
}

# The cost of one fit in a new process, and its ARI where it has domains.
fit_cost <- function(method, section, ...) {
  in_child(method = method, section = section, ..., fun = function(method, section, ...) {
    used <- cost(fit <- fit_section(method, section, ...))
    domain <- get_fit(fit)$domain
    c(used, ari = if (is.null(domain)) NA else ari(domain, section$domain))
  })
}
