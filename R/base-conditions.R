# Every error is a `cantons_error` with a subclass for its kind, and shows the user's own call.
abort_cantons <- function(message, kind, ..., .envir = parent.frame()) {
  cli::cli_abort(
    message,
    class = c(paste0("cantons_error_", unique(kind)), "cantons_error"), call = user_call(),
    .envir = .envir, ...
  )
}

inform_cantons <- function(message, kind, ..., .envir = parent.frame()) {
  cli::cli_inform(message, class = message_classes(kind), ..., .envir = .envir)
}

message_classes <- function(kind) c(paste0("cantons_message_", kind), "cantons_message")

# The outermost call into this package.
user_call <- function() {
  package <- topenv(environment(user_call))
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), package)) {
      return(sys.call(frame))
    }
  }
}

# Stops because `wanted` is not among `known`, and offers the nearest spellings.
abort_unknown <- function(wanted, known, what) {
  known <- as.character(known)
  distance <- utils::adist(wanted[[1]], known, ignore.case = TRUE)
  nearest <- utils::head(known[order(distance)], 3)
  # A name that needs as many edits as it has letters is no misspelling.
  is_near <- min(distance, Inf) < nchar(wanted[[1]])
  hint <- if (is_near) {
    "Did you mean {.or {.val {nearest}}}?"
  } else {
    "Known names include {.val {examples}}."
  }
  abort_cantons(
    c("Can't find the {what} {.val {wanted}}.", i = if (length(known) > 0) hint),
    "unknown_name",
    nearest = nearest,
    .envir = rlang::env(examples = utils::head(known, 3))
  )
}

check_known <- function(wanted, known, what) {
  unknown <- setdiff(wanted, known)
  if (length(unknown) > 0) {
    abort_unknown(unknown, known, what)
  }
}
