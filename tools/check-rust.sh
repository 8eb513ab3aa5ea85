#!/bin/sh
# check-rust.sh [TARGET]
# Prints the versions of cargo and rustc, or fails and says how to get ones that will do.
# With a target, rustc must have that target's library too. Run from the package's root.

target=$1
PATH="$PATH:$HOME/.cargo/bin"
minimum=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' src/rust/Cargo.toml)

refuse() {
  cat >&2 <<MESSAGE

cantons needs Rust $minimum or later to build, but $1.

  To install Rust, see https://rustup.rs
  If you have rustup:  rustup update stable
  With conda:          conda install --channel conda-forge rust
  With Homebrew:       brew install rust
  On Windows, also:    rustup target add x86_64-pc-windows-gnu

Then restart R, and install cantons again.

MESSAGE
  exit 1
}

for program in cargo rustc; do
  banner=$("$program" --version 2> /dev/null) || refuse "no working $program is on the PATH"
  version=$(echo "$banner" | cut -d ' ' -f 2)
  oldest=$(printf '%s\n' "$minimum" "$version" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1)
  [ "$oldest" = "$minimum" ] || refuse "$program is version $version"
  echo "using $banner"
done

# rustc names this folder for any target that it knows, whether or not it is installed.
if [ -n "$target" ] && [ ! -d "$(rustc --print target-libdir --target "$target" | tr -d '\r')" ]; then
  refuse "rustc lacks the target $target"
fi
