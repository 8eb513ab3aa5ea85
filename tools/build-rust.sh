#!/bin/sh
# build-rust.sh [TARGET]
# Builds the crate for src/Makevars and src/Makevars.win, and leaves it in rust/libcantons.a.
# Run from src.
set -e

PATH="$PATH:$HOME/.cargo/bin"
triple=$1
cd rust
set -- --lib --release --locked ${triple:+--target "$triple"}

# CRAN allows two jobs, and builds the tarball of `make dist`, which has the crates inside.
if [ -f vendor.tar.xz ] || [ -n "$_R_CHECK_LIMIT_CORES_" ]; then
  export CARGO_BUILD_JOBS="${CARGO_BUILD_JOBS:-2}"
fi

# That tarball also builds with no network, and writes nothing outside its own folder.
if [ -f vendor.tar.xz ]; then
  trap 'rm -rf vendor cargo-home target' EXIT
  "$R_HOME/bin/Rscript" --vanilla -e 'untar("vendor.tar.xz", tar = "internal")'
  export CARGO_HOME=cargo-home
  CARGO_TARGET_DIR=target
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendor"' \
    --config 'source.vendor.directory="vendor"'
fi

target_dir=${CARGO_TARGET_DIR:-target}
cargo build "$@" --target-dir "$target_dir"
cp "$target_dir/${triple:+$triple/}release/libcantons.a" .
