# Limits of size. They are stated in ?cantons, and checked before any long work.

max_rank <- 500
max_domains <- 200
max_neighbours <- 500
max_strength <- 1e6

check_n_domains <- function(n_domains, null = TRUE) {
  check_count(n_domains, max = max_domains, auto = TRUE, null = null)
}

check_enough_spots <- function(n_domains, coords, content) {
  if (!is.numeric(n_domains)) {
    return(invisible())
  }
  spots <- even_sample(seq_len(nrow(coords)), 10 * max_domains)
  distinct <- sum(!duplicated(cbind(coords[spots, , drop = FALSE], content[spots])))
  if (n_domains > distinct) {
    abort_cantons(
      c(
        "Can't find {n_domains} domains in {distinct} distinct spot{?s}.",
        i = "Lower {.arg n_domains}."
      ),
      "n_domains"
    )
  }
}

# A rank above what the data holds is lowered. Only a rank that the user chose is worth a message.
fitting_rank <- function(rank, default, n_features, study) {
  most <- min(n_features, n_spots(study))
  if (!is.null(rank) && rank > most) {
    inform_cantons("Lowering {.arg rank} from {rank} to {most}, all that the data holds.", "rank")
  }
  as.integer(min(rank %||% default, most))
}

check_memory <- function(bytes) {
  available <- getOption("cantons.memory") %||% available_memory()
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
make_room <- function(study) {
  if (n_spots(study) > 2e5) {
    gc()
  }
}
