# Builds cantons_<version>.tar.gz with the crates in src/rust/vendor.tar.xz, and their authors and
# licences in inst/AUTHORS. Building its vignettes installs it from those crates, with no network.

platforms <- c(
  "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl",
  "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-gnu"
)

cargo <- function(...) processx::run("cargo", c(..., "--locked"))$stdout

# Cargo.lock also holds the crates of tests and of other platforms, which no install compiles.
compiled_crates <- function() {
  tree <- cargo(
    "tree", "--edges=normal,build", "--prefix=none", "--format={p}", paste0("--target=", platforms)
  )
  unique(sub("^(\\S+) v(\\S+).*", "\\1-\\2", strsplit(tree, "\n")[[1]]))
}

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

credit_crates <- function(crates) {
  authors <- vapply(crates$authors, \(names) toString(sub(" *<.*", "", names)), "")
  c(
    "This package includes the Rust crates below. Their licence files are with their sources, in",
    "src/rust/vendor.tar.xz.",
    sprintf(
      "\n%s %s\n  Licence: %s\n  Authors: %s\n  Source: %s",
      crates$name, crates$version, crates$license,
      ifelse(nzchar(authors), authors, paste("the", crates$name, "authors")),
      ifelse(is.na(crates$repository), "not stated", crates$repository)
    )
  )
}

vendor_crates <- function(package) {
  withr::local_dir(file.path(package, "src", "rust"))
  compiled <- compiled_crates()
  crates <- jsonlite::fromJSON(cargo("metadata", "--format-version=1"))$packages
  crates <- crates[!is.na(crates$source) & paste0(crates$name, "-", crates$version) %in% compiled, ]
  writeLines(credit_crates(crates), file.path(package, "inst", "AUTHORS"))

  cargo("vendor", "--versioned-dirs", "--respect-source-config")
  for (folder in list.files("vendor", full.names = TRUE)) {
    slim_crate(folder, basename(folder) %in% compiled)
  }
  utils::tar("vendor.tar.xz", "vendor", compression = "xz", compression_level = -9)
  unlink("vendor", recursive = TRUE)
  crates
}

# A first build copies the files that belong in the package, and leaves the checkout as it is.
utils::untar(pkgbuild::build(dest_path = tempdir(), vignettes = FALSE), exdir = tempdir())
package <- file.path(tempdir(), "cantons")
crates <- vendor_crates(package)
tarball <- pkgbuild::build(package, dest_path = ".")

licences <- sort(table(crates$license), decreasing = TRUE)
cat(sprintf("%4d  %s\n", licences, names(licences)), sep = "")
cat(sprintf(
  "%s: %.1f MB, with %d crates, listed in inst/AUTHORS\n",
  basename(tarball), file.size(tarball) / 1e6, nrow(crates)
))
