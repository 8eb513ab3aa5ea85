# shellcheck shell=bash
# Sourced by the set-up scripts: installs conda-forge's packages into an environment.

# The clients catch Ctrl-C and exit as if they had failed, which would be taken for a refusal.
trap 'exit 130' INT

conda_client() {
  command -v micromamba || command -v mamba || command -v conda || {
    echo "Can't set up the environment: neither micromamba nor conda is on the PATH." >&2
    echo "Install one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  }
}

# conda_install PREFIX PACKAGE...
# PREFIX.pending names the packages until they are all in, for conda_resume.
conda_install() {
  local prefix=$1 client
  shift
  client=$(conda_client)
  echo "Installing into $prefix: $*" >&2
  # This file is what makes a folder an environment. With it, `install` serves the first run too.
  mkdir -p "$prefix/conda-meta"
  touch "$prefix/conda-meta/history"
  echo "$*" > "$prefix.pending"
  "$client" install --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || {
    # A request that was refused must not be made again on every later run.
    rm "$prefix.pending"
    return 1
  }
  rm "$prefix.pending"
}

# conda_resume PREFIX
# Finishes an interrupted install, which can leave packages that only look complete.
conda_resume() {
  local packages
  if [[ -f $1.pending ]]; then
    read -ra packages < "$1.pending"
    conda_install "$1" "${packages[@]}"
  fi
}
