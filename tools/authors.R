# Writes inst/AUTHORS: the authors and licences of the crates that an install compiles.
# Run from the package's root.

source("tools/crates.R")

crates <- compiled_crates("src/rust")
authors <- vapply(crates$authors, \(names) toString(sub(" *<.*", "", names)), "")
credits <- sprintf(
  "\n%s %s\n  Licence: %s\n  Authors: %s\n  Source: %s",
  crates$name, crates$version, crates$license,
  ifelse(nzchar(authors), authors, paste("the", crates$name, "authors")),
  ifelse(is.na(crates$repository), "not stated", crates$repository)
)
opening <- c(
  "cantons is built from the Rust crates below. Their licence files are with their sources, which",
  "a release's tarball holds in src/rust/vendor.tar.xz."
)
writeLines(c(opening, credits), "inst/AUTHORS", useBytes = TRUE)
