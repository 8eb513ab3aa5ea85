# Lints all R code: the package, its tests, vignettes, tools and benchmarks.

# lintr looks functions up in the package's namespace and on the search path.
pkgbuild::compile_dll(debug = FALSE, quiet = TRUE)
pkgload::load_all(compile = FALSE, quiet = TRUE)
harness <- attach(NULL, name = "harness")
for (file in list.files("inst/benchmarks/harness", "[.]R$", full.names = TRUE)) {
  sys.source(file, harness)
}

lints <- lintr::lint_dir()
print(lints)

# CRAN reads the oldest Rust from DESCRIPTION, and everything else reads it from Cargo.toml.
manifest <- readLines("src/rust/Cargo.toml")
minimum <- gsub("[^0-9.]", "", grep("^rust-version = ", manifest, value = TRUE))
requirement <- sprintf("rustc (>= %s)", minimum)
if (!grepl(requirement, read.dcf("DESCRIPTION", "SystemRequirements"), fixed = TRUE)) {
  stop("SystemRequirements in DESCRIPTION must say ", requirement, ", as Cargo.toml does.")
}

quit(status = as.integer(length(lints) > 0))
