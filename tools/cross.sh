#!/usr/bin/env bash
# Runs the core's tests for aarch64 under qemu, and compiles both crates for Apple silicon and for
# Windows. Needs x86-64 Linux, and R on the PATH for the bindings. The tools come from conda-forge.
set -euo pipefail
source tools/conda.sh

prefix=$CANTONS_CACHE/cross
emulated=aarch64-unknown-linux-gnu
# R on Windows needs the GNU target, which conda-forge lacks. Our sources are the same for both.
compiled=(aarch64-apple-darwin x86_64-pc-windows-msvc)

conda_resume "$prefix"
if [[ ! -x $prefix/bin/cargo ]]; then
  # The compiler and its libraries must be of one version.
  packages=(rust "rust-std-$emulated" "${compiled[@]/#/rust-std-}")
  conda_install "$prefix" "${packages[@]/%/=1.93.1}" gcc_impl_linux-aarch64 qemu-execve-aarch64
fi

export PATH=$prefix/bin:$PATH CARGO_TARGET_DIR=$prefix/target CARGO_PROFILE_DEV_DEBUG=false
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-conda-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-execve-aarch64
export QEMU_LD_PREFIX=$prefix/aarch64-conda-linux-gnu/sysroot
libgcc=$(aarch64-conda-linux-gnu-gcc -print-file-name=libgcc_s.so.1)
export QEMU_SET_ENV=LD_LIBRARY_PATH=${libgcc%/*}

cd src/rust
cargo test --locked --package cantons-core --lib --target "$emulated"
# A static library needs no linker, so neither system's own tools are needed.
cargo build --locked --workspace "${compiled[@]/#/--target=}"
