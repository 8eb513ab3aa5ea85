# Every target sets up what it needs, outside the checkout. `make` alone lists them.

export CANTONS_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cantons
export CARGO_TARGET_DIR ?= $(CANTONS_CACHE)/target
override CANTONS_DATA := $(abspath $(or $(CANTONS_DATA),../shared/data))
export CANTONS_DATA
export NOT_CRAN := true
export DATA

# $(call with_r,FIELDS) COMMAND runs it with the R packages that those fields of DESCRIPTION name.
with_r = tools/with-r.sh "$(strip Depends Imports $(1))"
checking := Suggests Config/Needs/check
benchmarking := Suggests Config/Needs/bench
demo_needs := $(if $(DATA),Config/Needs/spaceranger)

crates := --manifest-path src/rust/Cargo.toml
install := R CMD INSTALL --preclean --no-docs --library="$(CANTONS_CACHE)/library" .

.PHONY: help demo test lint test-rust check cross bench dist document authors own-target
.NOTPARALLEL:

help:
	@sed -n 's/^## //p' Makefile

## make demo       find domains in simulated tissue and draw them in domains.png
##                 DATA=<Space Ranger folder> uses your own section
demo: own-target
	@$(call with_r,$(demo_needs)) $(install)
	@$(call with_r,$(demo_needs)) Rscript tools/demo.R domains.png $${DATA:+"$$DATA"}

## make test       the three below
test: lint test-rust check

## make lint       rustfmt, clippy and lintr
lint: own-target
	$(call with_r,$(checking)) cargo fmt $(crates) --all --check
	$(call with_r,$(checking)) cargo clippy $(crates) --locked --workspace --all-targets -- -D warnings
	$(call with_r,$(checking)) Rscript tools/lint.R

## make test-rust  the tests of the Rust core
test-rust: own-target
	$(call with_r,$(checking)) cargo test $(crates) --locked --workspace

## make check      R CMD check --as-cran, with the R tests
##                 CANTONS_DATA=<folder> adds the tests on real sections
check: own-target
	$(call with_r,$(checking)) cargo fetch $(crates) --locked
	$(call with_r,$(checking)) Rscript tools/check.R "$(CANTONS_CACHE)/check"

## make cross      the core's tests for aarch64 under qemu, and builds for macOS and Windows
cross: own-target
	$(call with_r,) tools/cross.sh

## make bench      the benchmarks, beside the peers, on the sections in CANTONS_DATA
##                 ONLY="name ..." picks scripts of inst/benchmarks; QUICK=1 only tries them
bench: own-target
	@tools/setup-peers.sh
	@$(call with_r,$(benchmarking)) $(install)
	@CANTONS_PYTHON="$(CANTONS_CACHE)/peers/bin/python" CANTONS_QUICK="$(QUICK)" \
	  $(call with_r,$(benchmarking)) Rscript inst/benchmarks/run.R $(ONLY)

## make dist       a tarball with the crates inside, which installs with no network
dist: authors
	$(call with_r,$(checking)) Rscript tools/dist.R

## make document   R/extendr-wrappers.R, NAMESPACE, man/ and inst/AUTHORS
document: own-target authors
	$(call with_r,Config/Needs/document) Rscript tools/document.R

authors:
	$(call with_r,$(checking)) Rscript tools/authors.R

# Checkouts share cargo's target folder, and cargo goes by dates alone: it would take another
# checkout's newer build of our crates for this one's.
own-target:
	@mkdir -p "$(CARGO_TARGET_DIR)" "$(CANTONS_CACHE)/library"
	@grep -qsxF "$(CURDIR)" "$(CARGO_TARGET_DIR)/checkout" || \
	  touch src/rust/src/lib.rs src/rust/core/src/lib.rs
	@echo "$(CURDIR)" > "$(CARGO_TARGET_DIR)/checkout"
