# Generates R/extendr-wrappers.R from the Rust bindings, then NAMESPACE and man/.

pkgbuild::compile_dll(force = TRUE, debug = FALSE)
bindings <- dyn.load(file.path("src", paste0("cantons", .Platform$dynlib.ext)))
wrappers <- .Call(
  getNativeSymbolInfo("wrap__make_cantons_wrappers", bindings),
  use_symbols = TRUE, package_name = "cantons"
)
cat(wrappers, file = "R/extendr-wrappers.R")

roxygen2::roxygenise()
