name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    env:
      GITHUB_PAT: ${{ secrets.GITHUB_TOKEN }}
      CARGO_TARGET_DIR: ${{ github.workspace }}/src/rust/target
    steps:
      - uses: actions/checkout@v4

      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
          targets: ${{ runner.os == 'Windows' && 'x86_64-pc-windows-gnu' || '' }}
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: src/rust

      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          needs: check

      - name: Linters
        if: runner.os == 'Linux'
        run: make lint

      - name: Rust tests
        run: cargo test --manifest-path src/rust/Cargo.toml --locked --package cantons-core

      # R CMD check warns of a package that downloads its crates.
      - name: Fetch the crates
        run: cargo fetch --manifest-path src/rust/Cargo.toml --locked

      - uses: r-lib/actions/check-r-package@v2
        with:
          upload-snapshots: true
