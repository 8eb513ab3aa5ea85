# What every fitting function does: check, read, fit and write.

# `arguments` is the frame of the function that the user called.
run_method <- function(method, x, arguments) {
  with_arguments <- function(fun) {
    wanted <- intersect(names(formals(fun)), names(arguments))
    eval(rlang::call2(fun, !!!rlang::set_names(rlang::syms(wanted), wanted)), arguments)
  }
  shared <- with_arguments(shared_settings)
  settings <- c(shared, with_arguments(method$settings))
  run <- with_arguments(new_run)
  local_serial_blas()
  check_result_name(x, arguments$name)
  reading <- with_arguments(new_reading)

  learn <- function(study) {
    check_enough_spots(settings$n_domains, study$coords, study$modalities[[1]]$raw$totals)
    model <- method$fit(study, settings, run)
    warn_unconverged(model$convergence)
    model$params[c("method", "seed")] <- list(method$clustering, run$seed)
    new_fit(method$name, study, model, arguments$name)
  }
  if (method$samples && is_cohort(x)) {
    return(fit_cohort_on_sample(x, reading, settings, learn, run))
  }
  study <- open_within_memory(x, reading, method$size(settings), run)
  study <- with_cell_types(study, settings$cell_types, run)
  fit <- if (method$samples) fit_on_sample(study, settings, learn, run) else learn(study)
  write_fit(x, fit, own_positions(as_containers(x), fit, study))
}

shared_settings <- function(n_domains, features, normalize) {
  check_n_domains(n_domains)
  list(n_domains = n_domains, features = features, normalize = normalize)
}

# `size` is list(rank, neighbours), and perhaps open_study()'s `panel`. A cohort's number of spots
# is known only once it is open.
open_within_memory <- function(x, reading, size, run) {
  bytes <- \(n_spots) fit_bytes(n_spots, size$rank, size$neighbours)
  if (!is_cohort(x)) {
    check_memory(bytes(list_spots(as_containers(x))$n))
  }
  study <- open_study(x, reading, run, size$panel %||% 0)
  study$bytes <- bytes(n_spots(study))
  check_memory(study$bytes)
  study
}

warn_unconverged <- function(convergence) {
  if (!convergence$converged) {
    cli::cli_warn(
      c(
        "The fit stopped after {length(convergence$objective)} iteration{?s}, before it converged.",
        i = "Its domains may be wrong. Raise {.arg max_iter}, or smooth less."
      ),
      class = c("cantons_warning_unconverged", "cantons_warning")
    )
  }
}
