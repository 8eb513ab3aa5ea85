# Generates R/extendr-wrappers.R from the Rust bindings, then NAMESPACE and man/.

pkgbuild::compile_dll(force = TRUE, debug = FALSE)
bindings <- dyn.load(file.path("src", paste0("cantons", .Platform$dynlib.ext)))
wrappers <- .Call(
  getNativeSymbolInfo("wrap__make_cantons_wrappers", bindings),
  use_symbols = TRUE, package_name = "cantons"
)
header <- "# Generated from src/rust by `make document`: do not edit by hand.\n"
writeLines(c(header, trimws(wrappers)), "R/extendr-wrappers.R")

roxygen2::roxygenise()
