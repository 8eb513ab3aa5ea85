#' Sections that stay on disk or on other machines
#'
#' A cohort names sections that need never be in memory together. The fitting functions,
#' [domain_markers()] and [summarize_domains()] take it as `x`. They load each section a fixed
#' number of times (three at most, for [find_domains()]), and keep only summaries and a bounded part
#' of the counts. Past a million spots, the fit of [find_domains()] holds no embedding: see
#' `vignette("large-data")`.
#' [add_domains()] writes the fit into a section.
#'
#' Work is sent through the future package, so [future::plan()] decides where sections are loaded:
#' in this process (the default), in other processes, on other machines or under a scheduler.
#' Workers need cantons installed, and access to the sections.
#' Each worker uses one core, or as many as the call's `threads` says.
#'
#' @param sections A vector or list with one element for each section, usually a file's path. Its
#'   names, or else the files' names, name the sections. Two elements are never one section.
#' @param load A function that turns one element into a Seurat or SpatialExperiment object. It is
#'   sent to the workers with its environment, so define it at the top level.
#'
#' @return A `cantons_cohort`.
#' @export
#' @examplesIf rlang::is_installed(c("future", "SpatialExperiment"))
#' files <- c(first = tempfile(), second = tempfile())
#' for (file in files) {
#'   saveRDS(simulate_tissue(n_spots = 300, as = "SpatialExperiment"), file)
#' }
#' cohort(files)
#' unlink(files)
cohort <- function(sections, load = readRDS) {
  is_collection <- is.character(sections) || is.numeric(sections) || rlang::is_bare_list(sections)
  if (!is_collection || length(sections) == 0 || anyNA(sections)) {
    abort_argument(sections, "sections", "a vector or list with an element for each section")
  }
  if (!is.function(load)) {
    abort_argument(load, "load", "a function")
  }
  names <- name_sections(sections)
  # Workers may have another working directory.
  if (is.character(sections) && identical(load, readRDS)) {
    sections <- normalizePath(sections, mustWork = FALSE)
  }
  sections <- rlang::set_names(as.list(sections), names)
  structure(list(sections = sections, load = load), class = "cantons_cohort")
}

name_sections <- function(sections) {
  names <- paste0("section", seq_along(sections))
  if (all(vapply(sections, is_string, logical(1)))) {
    paths <- unlist(sections, use.names = FALSE)
    files <- sub("(.)\\.[A-Za-z][[:alnum:]]*$", "\\1", basename(paths))
    names <- if (anyDuplicated(files)) make.unique(paths) else files
  }
  given <- nzchar(rlang::names2(sections))
  names[given] <- names(sections)[given]
  if (anyDuplicated(names)) {
    abort_cantons(
      "{.arg sections} must have distinct names, but repeats {.val {names[duplicated(names)]}}.",
      "argument"
    )
  }
  names
}

#' @export
print.cantons_cohort <- function(x, ...) {
  names <- names(x$sections)
  cat(cli::format_inline("A cohort of {length(names)} section{?s}: {.val {names}}"), "\n", sep = "")
  invisible(x)
}

# fun(loaded section, each[[i]], ...) for every section, as a named list, or joined in order by
# `combine` as the results arrive. `each` may be a function of i, so that large arguments exist one
# at a time. receive(result, name) may take a large result, and leave what it returns in its place.
# The first failure stops the pass, and cancels the rest.
map_sections <- function(cohort, fun, ..., each = NULL, combine = NULL, receive = NULL) {
  rlang::check_installed("future", version = "1.49.0", call = user_call())
  withr::local_preserve_seed()
  load <- cohort$load
  needs <- future::getGlobalsAndPackages(quote(load), environment(), maxSize = Inf)
  job <- list(load = load, fun = without_baggage(fun))
  shared <- lapply(list(...), \(value) if (is.function(value)) without_baggage(value) else value)
  names <- names(cohort$sections)
  results <- list()
  running <- list()
  on.exit(lapply(running, abandon), add = TRUE)

  collect_finished <- function() {
    while (length(running) > 0 && on_worker(names(running)[[1]], future::resolved(running[[1]]))) {
      first <- running[1]
      running <<- running[-1]
      value <- section_value(first[[1]], names(first))
      results[names(first)] <<- list(if (is.null(receive)) value else receive(value, names(first)))
      if (!is.null(combine)) {
        results <<- list(Reduce(combine, results))
      }
    }
  }
  for (i in seq_along(names)) {
    own <- if (is.function(each)) list(each(i)) else unname(each[i])
    job[c("section", "arguments")] <- list(cohort$sections[[i]], c(own, shared))
    running[[names[[i]]]] <- on_worker(names[[i]], start_job(job, needs))
    collect_finished()
  }
  now <- \() proc.time()[["elapsed"]]
  submitted <- now()
  look <- 0
  while (length(running) > 0) {
    Sys.sleep(poll_pause(now() - submitted, look))
    before <- c(now(), length(running))
    collect_finished()
    # Taking a result in is no part of a look.
    look <- if (length(running) == before[[2]]) now() - before[[1]] else look
  }
  if (is.null(combine)) results else results[[1]]
}

# `needs` are the globals and packages of the job's `load`. The job is part of the call, so that it
# can't clash with them.
start_job <- function(job, needs) {
  future <- future::future(
    as.call(list(run_section, job)),
    substitute = FALSE, envir = globalenv(), seed = NULL, lazy = TRUE,
    globals = needs$globals[names(needs$globals) != "load"], packages = needs$packages
  )
  # A cluster plan would wait for two collections of the worker's garbage, a second for each job.
  future[["gc"]] <- FALSE
  future::run(future)
}

# Seconds until the next look at the workers, after one that took `look` seconds. Under a scheduler
# each look is several queries of its queue, and takes long.
poll_pause <- function(waited, look = 0) min(max(waited / 8, 10 * look, 0.01), 30)

# Cancelling may kill the worker, which future replaces only once the outcome has been collected.
abandon <- function(future) {
  suppressWarnings(try(silent = TRUE, {
    future::cancel(future)
    if (future::resolved(future)) future::result(future)
  }))
}

# A closure would take the whole frame that made it to the worker. This copy keeps only the
# variables that it uses.
without_baggage <- function(fun) {
  frame <- environment(fun)
  if (is.null(frame) || identical(frame, topenv(frame))) {
    return(fun)
  }
  lean <- new.env(parent = topenv(frame))
  keep <- function(closure) {
    for (name in setdiff(codetools::findGlobals(closure), names(lean))) {
      value <- get0(name, frame)
      if (!identical(value, get0(name, parent.env(lean))) || is.null(value)) {
        assign(name, value, lean)
        if (is.function(value) && identical(environment(value), frame)) {
          assign(name, keep(value), lean)
        }
      }
    }
    rlang::set_env(closure, lean)
  }
  keep(fun)
}

# Runs on the worker. An error travels back as text, since its call and trace may hold the section.
run_section <- function(job) {
  step <- "load"
  tryCatch(
    {
      section <- job$load(job$section)
      step <- "process"
      run <- function(...) job$fun(section, ...)
      list(value = do.call(run, job$arguments, quote = TRUE))
    },
    error = function(error) {
      kinds <- grep("^cantons_error_", class(error), value = TRUE)
      list(step = step, problem = conditionMessage(error), kinds = sub("cantons_error_", "", kinds))
    }
  )
}

section_value <- function(future, name) {
  outcome <- on_worker(name, future::value(future))
  if (!is.null(outcome$problem)) {
    abort_cantons(
      "Can't {outcome$step} section {.val {name}}.", c("section", outcome$kinds),
      parent = simpleError(outcome$problem)
    )
  }
  outcome$value
}

on_worker <- function(name, expr) {
  tryCatch(expr, FutureError = function(error) {
    abort_cantons(
      c(
        "The worker for section {.val {name}} stopped before it finished.",
        i = "If it ran out of memory, try fewer workers in {.fn future::plan}."
      ),
      "section",
      parent = simpleError(conditionMessage(error))
    )
  })
}

is_cohort <- function(x) inherits(x, "cantons_cohort")

# A worker uses the threads that the user asked for, or else the cores that future gives it. It
# shows no progress.
on_workers <- function(run) {
  sequential <- inherits(future::plan(), "sequential")
  threads <- if (sequential) run$threads else run$threads_asked
  list(seed = run$seed, threads = threads, verbose = FALSE)
}
