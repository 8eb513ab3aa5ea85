# A missing package skips the test, except in CI, where nothing may go untested.
need_package <- function(...) {
  for (package in c(...)) {
    if (isTRUE(as.logical(Sys.getenv("CI"))) && !requireNamespace(package, quietly = TRUE)) {
      stop("CI needs the package ", package, ".", call. = FALSE)
    }
    testthat::skip_if_not_installed(package)
  }
}
