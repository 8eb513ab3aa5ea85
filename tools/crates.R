# The crates behind the package, for authors.R and dist.R.

platforms <- c(
  "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-unknown-linux-musl",
  "x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-gnu"
)

cargo <- function(...) processx::run("cargo", c(..., "--locked"))$stdout

# Cargo.lock also holds the crates of tests and of other platforms, which no install compiles.
# This is cargo's metadata of the others, a row for each.
compiled_crates <- function(workspace) {
  withr::local_dir(workspace)
  tree <- cargo(
    "tree", "--edges=normal,build", "--prefix=none", "--format={p}", paste0("--target=", platforms)
  )
  compiled <- sub("^(\\S+) v(\\S+).*", "\\1-\\2", strsplit(tree, "\n")[[1]])
  crates <- jsonlite::fromJSON(cargo("metadata", "--format-version=1"))$packages
  crates$folder <- paste0(crates$name, "-", crates$version)
  crates[!is.na(crates$source) & crates$folder %in% compiled, ]
}
