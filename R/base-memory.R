# Refusing a job that would not fit in memory, before any long work.

check_memory <- function(bytes) {
  # Asking the system takes milliseconds, which a small job would notice.
  available <- if (bytes < 2e7 && is.null(getOption("cantons.memory"))) Inf else memory_limit()
  if (bytes > available) {
    abort_cantons(
      c(
        "This job needs about {signif(bytes / 1e9, 2)} GB of memory, and
         {signif(available / 1e9, 2)} GB is available.",
        i = "Ask for a lower {.arg rank}, fewer {.arg features} or fewer neighbours, or fit the
             sections as a {.fn cohort}.",
        i = "{.code options(cantons.memory = )} sets another limit, in bytes."
      ),
      "memory"
    )
  }
}

memory_limit <- function() getOption("cantons.memory") %||% available_memory()

# Only Linux says how much it could free. Other systems report little, and then make room.
available_memory <- function() {
  if (!ps::ps_is_supported()) {
    return(Inf)
  }
  if (!ps::ps_os_type()[["LINUX"]]) {
    return(ps::ps_system_memory()$total)
  }
  allowed <- memory_allowance() - ps::ps_memory_info(ps::ps_handle())[["rss"]]
  max(min(ps::ps_system_memory()$avail, allowed), 0)
}

# A container or a Slurm job is killed at its control group's limit, whatever the machine has free.
# Any group above it may set one, under either version's name.
memory_allowance <- function(membership = "/proc/self/cgroup", root = "/sys/fs/cgroup") {
  read <- \(files) unlist(lapply(Filter(\(file) file.access(file, 4) == 0, files), readLines))
  own <- sub("^[^/]*/", "", grep("^0::|:memory:", read(membership), value = TRUE))
  groups <- c("", unlist(lapply(strsplit(own, "/"), Reduce, f = file.path, accumulate = TRUE)))
  limits <- read(c(
    file.path(root, groups, "memory.max"),
    file.path(root, "memory", groups, "memory.limit_in_bytes")
  ))
  min(Inf, as.double(limits[limits != "max"]))
}

# About three copies of the embedding, and the graphs.
fit_bytes <- function(n_spots, rank, neighbours) {
  as.double(n_spots) * (24 * rank + 40 * neighbours + 200)
}

# R does not see the core's memory, and would keep its own garbage while the core fills the rest.
# Memory that the process has not touched yet is also slow to come by. Most garbage is young, and a
# `full` collection takes ten times as long.
make_room <- function(n_spots, full = FALSE) {
  if (n_spots > tuning$large_spots) {
    gc(full = full)
    rust_release_memory()
  }
}
