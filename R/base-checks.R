# Argument checks. Each names the argument as its caller spelled it.

abort_argument <- function(value, arg, expected) {
  short <- is.atomic(value) && length(value) == 1 && !is.factor(value)
  got <- if (short) "{.val {value}}" else "{.obj_type_friendly {value}}"
  abort_cantons(paste0("{.arg {arg}} must be {expected}, not ", got, "."), "argument")
}

is_number <- function(value) is.numeric(value) && length(value) == 1 && is.finite(value)

is_string <- function(value) rlang::is_string(value) && nzchar(value)

is_auto <- function(value) identical(value, "auto")

check_number <- function(value, min = -Inf, max = Inf, whole = FALSE, auto = FALSE, null = FALSE,
                         arg = rlang::caller_arg(value)) {
  in_range <- is_number(value) && all(value >= min, value <= max, !whole | value == round(value))
  if (any(in_range, auto && is_auto(value), null && is.null(value))) {
    return(invisible())
  }
  kind <- if (whole) "a whole number" else "a number"
  allowed <- c(paste0(kind, describe_range(min, max)), if (auto) '"auto"', if (null) "NULL")
  abort_argument(value, arg, paste(allowed, collapse = " or "))
}

describe_range <- function(min, max) {
  limits <- format(c(min, max), big.mark = ",", scientific = FALSE, trim = TRUE)
  if (is.finite(max)) {
    paste(" from", limits[[1]], "to", limits[[2]])
  } else if (is.finite(min)) {
    paste(" of", limits[[1]], "or more")
  }
}

check_count <- function(value, min = 1, max = .Machine$integer.max, ...,
                        arg = rlang::caller_arg(value)) {
  check_number(value, min, max, whole = TRUE, ..., arg = arg)
}

check_flag <- function(value, arg = rlang::caller_arg(value)) {
  if (!rlang::is_bool(value)) {
    abort_argument(value, arg, "TRUE or FALSE")
  }
}

check_string <- function(value, null = FALSE, arg = rlang::caller_arg(value)) {
  if (!is_string(value) && !(null && is.null(value))) {
    abort_argument(value, arg, "a single string")
  }
}

check_seed <- function(seed) check_count(seed, min = -.Machine$integer.max)

# Like match.arg(): `choices` defaults to the argument's default in the calling function.
match_choice <- function(value, choices = NULL, arg = rlang::caller_arg(value)) {
  choices <- choices %||% eval(formals(rlang::caller_fn())[[arg]])
  if (identical(value, choices)) {
    return(choices[[1]])
  }
  if (!is_string(value) || !value %in% choices) {
    abort_argument(value, arg, paste("one of", toString(dQuote(choices, q = FALSE))))
  }
  value
}

# NULL means every available core. parallelly honours schedulers' limits and R CMD check's two.
# More threads than the machine has would only queue.
resolve_threads <- function(threads) {
  check_count(threads, max = 1024, null = TRUE)
  if (is.null(threads)) {
    return(as.integer(parallelly::availableCores()))
  }
  as.integer(min(threads, if (threads > 2) parallelly::availableCores(methods = "system")))
}

check_names <- function(value, arg = rlang::caller_arg(value)) {
  if (!is.null(value) && !(length(value) > 0 && all(vapply(value, is_string, logical(1))))) {
    abort_argument(value, arg, "one or more names, or NULL")
  }
}

check_table <- function(table, columns, arg = rlang::caller_arg(table)) {
  if (!is.data.frame(table)) {
    abort_argument(table, arg, "a data frame")
  }
  absent <- setdiff(columns, names(table))
  if (length(absent) > 0) {
    abort_cantons("{.arg {arg}} lacks the column{?s} {.field {absent}}.", "argument")
  }
}

check_positive <- function(value, arg = rlang::caller_arg(value)) {
  if (!is.null(value) && !(is_number(value) && value > 0)) {
    abort_argument(value, arg, "a number above 0, or NULL")
  }
}
