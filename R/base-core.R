# The R side of the one door into Rust (src/rust/src/lib.rs).

# What every step of one call shares.
new_run <- function(seed = 1, threads = NULL, verbose = FALSE) {
  check_seed(seed)
  check_flag(verbose)
  list(
    seed = as.integer(seed), threads = resolve_threads(threads), threads_asked = threads,
    verbose = verbose
  )
}

# For jobs that are too small to share out.
single_thread <- list(seed = 1L, threads = 1L, verbose = FALSE)

# Keeps R's BLAS to one thread until the caller returns. See src/rust/src/blas.rs.
local_serial_blas <- function(frame = parent.frame()) {
  before <- rust_blas_threads(1L)
  withr::defer(rust_blas_threads(before), frame)
}

job_labels <- c(
  summarize = "Reading the values", spatial_graph = "Finding neighbours",
  grain_graph = "Following the layers", expression_neighbours = "Finding similar spots",
  sparkx = "Testing features", autocovariances = "Ranking features", smooth = "Smoothing",
  components = "Finding components", nmf = "Factorizing", smodel = "Integrating the views",
  kmeans = "Clustering", base_clusterings = "Clustering", consensus = "Taking the consensus"
)

# Runs a job of the core. While it works, R's thread calls back into this function's closures, to
# show progress, notice Ctrl-C and read blocks. A condition there must not jump over Rust's frames,
# so it is kept, the job is cancelled, and it is signalled again from here.
# `dimnames` are those of a matrix that the job returns.
call_core <- function(job, ..., dimnames = NULL, run) {
  caught <- NULL
  guard <- function(callback) {
    keep <- function(condition) {
      caught <<- condition
      NULL
    }
    function(value) tryCatch(callback(value), interrupt = keep, error = keep)
  }
  label <- if (job %in% names(job_labels)) job_labels[[job]] else "Working"
  frame <- environment()
  bar <- NULL
  poll <- function(percent) {
    # Lets R notice a pending interrupt. On Windows it looks only after a millisecond or more.
    Sys.sleep(0.001)
    if (run$verbose) {
      bar <<- bar %||% cli::cli_progress_bar(label, total = 100, .envir = frame)
      cli::cli_progress_update(set = percent, id = bar)
    }
    TRUE
  }
  result <- rust_run(job, for_core(list(...), guard), dimnames, run$threads, run$seed, guard(poll))
  if (inherits(caught, "error")) {
    stop(caught)
  }
  if (!is.null(caught) || identical(result$kind, "cancelled")) {
    rlang::interrupt()
  }
  if (!is.null(result$kind)) {
    abort_cantons("{result$message}", result$kind)
  }
  result$value
}

# Arguments in the plain forms that the core parses. Nothing large is copied. `guard` wraps the
# functions that the core calls back.
for_core <- function(value, guard) UseMethod("for_core")

#' @export
for_core.default <- function(value, guard) {
  if (is.list(value)) lapply(value, for_core, guard) else value
}

#' @export
for_core.dgCMatrix <- function(value, guard) list(p = value@p, i = value@i, x = value@x)

# A job's square sparse result as a dgCMatrix. Setting slots skips a second check of the indices.
as_graph <- function(slots) {
  graph <- methods::new("dgCMatrix")
  graph@Dim <- rep(length(slots$p) - 1L, 2)
  graph@p <- slots$p
  graph@i <- slots$i
  graph@x <- slots$x
  graph
}
