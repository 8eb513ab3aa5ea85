#!/usr/bin/env bash
# with-r.sh "FIELD ..." COMMAND ...
# Runs COMMAND with Rust and an R that has the packages which those fields of DESCRIPTION name.
# That is the user's R if it lacks nothing. Otherwise it is an environment in $CANTONS_CACHE,
# which gains what it lacks. The user's own library is never written to.
set -euo pipefail
source tools/conda.sh

read -ra fields <<< "$1"
shift
prefix=$CANTONS_CACHE/env
r_base=r-base=4.5
# What Bioconductor's packages need, so that none of it has to be compiled.
below_bioconductor=(
  r-abind r-biocmanager r-bookdown r-crayon r-curl r-dbplyr r-filelock r-httr r-locfit r-magick
  r-matrixstats r-png r-rjson r-rsqlite r-statmod r-yaml hdf5=1.14 zlib
)

# Prints what is lacking, one a line: conda-forge's name for it, or "bioconductor".
lacking() {
  Rscript tools/lacking.R "${fields[@]}" || return
  sh tools/check-rust.sh > /dev/null 2>&1 || echo rust
}

use_environment() {
  export PATH=$prefix/bin:$PATH
  # Libraries and compiler settings that were made for the user's R do not fit this one.
  unset R_HOME R_LIBS R_LIBS_SITE
  export R_LIBS_USER=NULL R_ENVIRON_USER=/dev/null R_PROFILE_USER=/dev/null R_MAKEVARS_USER=/dev/null
}

complete_environment() {
  local wanted name packages=()
  conda_resume "$prefix"
  [[ -x $prefix/bin/Rscript ]] || conda_install "$prefix" "$r_base"
  wanted=$(lacking)
  [[ -n $wanted ]] || return 0
  for name in $wanted; do
    if [[ $name == bioconductor ]]; then
      packages+=("${below_bioconductor[@]}")
    else
      packages+=("$name")
    fi
  done
  conda_install "$prefix" "$r_base" "${packages[@]}"
  if grep -qx bioconductor <<< "$wanted"; then
    tools/install-bioconductor.sh >&2
  fi
}

export PATH=$PATH:$HOME/.cargo/bin
if ! wanted=$(lacking 2> /dev/null) || [[ -n $wanted ]]; then
  use_environment
  complete_environment
fi
# The Makefile installs cantons itself into this library.
export R_LIBS=$CANTONS_CACHE/library${R_LIBS:+:$R_LIBS}
exec "$@"
