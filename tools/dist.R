# Builds cantons_<version>.tar.gz with the crates in src/rust/vendor.tar.xz. Building its vignettes
# installs it from those crates, with no network.

source("tools/crates.R")

# Cargo wants a manifest for every crate in Cargo.lock, but sources only for those it compiles.
slim_crate <- function(folder, compiled) {
  withr::local_dir(folder)
  checksum <- jsonlite::read_json(".cargo-checksum.json")$package
  files <- list.files(all.files = TRUE, no.. = TRUE)
  if (compiled) {
    extras <- "^([.].*|tests?|benches|examples|docs?|assets|images|(CHANGE|RELEASE).*|Cargo.lock)$"
    unlink(grep(extras, files, value = TRUE), recursive = TRUE)
  } else {
    unlink(setdiff(files, "Cargo.toml"), recursive = TRUE)
    dir.create("src")
    file.create("src/lib.rs")
  }
  writeLines(sprintf('{"files":{},"package":"%s"}', checksum), ".cargo-checksum.json")
}

vendor_crates <- function(package, compiled) {
  withr::local_dir(file.path(package, "src", "rust"))
  processx::run("cargo", c("vendor", "--locked", "--versioned-dirs", "--respect-source-config"))
  for (folder in list.files("vendor", full.names = TRUE)) {
    slim_crate(folder, basename(folder) %in% compiled)
  }
  utils::tar("vendor.tar.xz", "vendor", compression = "xz", compression_level = -9)
  unlink("vendor", recursive = TRUE)
}

# A first build copies the files that belong in the package, and leaves the checkout as it is.
utils::untar(pkgbuild::build(dest_path = tempdir(), vignettes = FALSE), exdir = tempdir())
package <- file.path(tempdir(), "cantons")
crates <- compiled_crates("src/rust")
vendor_crates(package, crates$folder)
tarball <- pkgbuild::build(package, dest_path = ".")

licences <- sort(table(crates$license), decreasing = TRUE)
cat(sprintf("%4d  %s\n", licences, names(licences)), sep = "")
cat(sprintf(
  "%s: %.1f MB, with %d crates, listed in inst/AUTHORS\n",
  basename(tarball), file.size(tarball) / 1e6, nrow(crates)
))
