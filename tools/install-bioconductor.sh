#!/usr/bin/env bash
# Installs Bioconductor's packages into the project's environment, which with-r.sh has put on the
# PATH: through BiocManager where Bioconductor answers, and otherwise from Debian 13's source
# packages. Packages that are already there are left alone, so a second run resumes the first.
set -euo pipefail

library=$CANTONS_CACHE/env/lib/R/library
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
MAKEFLAGS=-j$(getconf _NPROCESSORS_ONLN)
export MAKEFLAGS

reaches_bioconductor() {
  Rscript -e 'options(timeout = 20)' \
    -e 'index <- available.packages(repos = BiocManager::repositories()["BioCsoft"])' \
    -e 'stopifnot(nrow(index) > 0)' > /dev/null 2>&1
}

install_with_biocmanager() {
  # Names are those of Debian's release: later ones have dropped some of the dependencies.
  Rscript -e 'wanted <- commandArgs(TRUE)' \
    -e 'named <- unlist(strsplit(read.dcf("DESCRIPTION", "Suggests"), "[^[:alnum:].]+"))' \
    -e 'wanted <- intersect(wanted, named)' \
    -e 'BiocManager::install(wanted, update = FALSE, ask = FALSE)' \
    -e 'invisible(lapply(wanted, loadNamespace))' "$@"
}

# apt with its own list of sources and its own state: it needs no root, and changes no system file.
private_apt() {
  apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Cache="$work/cache" \
    -o Dir::State::Lists="$work/lists" -o Dir::Etc::SourceList="$work/sources.list" \
    -o Dir::Etc::SourceParts=/dev/null "$@"
}

fetch_debian_index() {
  local mirror
  mirror=$(apt-get update --print-uris 2> /dev/null | sed -n "s|^'\(.*/debian\)/dists/.*|\1|p" | sed -n 1p) || true
  if [[ -z $mirror ]]; then
    echo "Can't install Bioconductor's packages: it does not answer, and apt knows no Debian mirror."
    return 1
  fi
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial"
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
    > "$work/sources.list"
  private_apt update
}

# Debian links these packages to the system's HDF5 by absolute paths. Here they get the
# environment's, and go without the optional compression plug-ins.
adapt_to_environment() {
  case $1 in
    Rhdf5lib | rhdf5 | HDF5Array) echo 'PKG_LIBS = -lhdf5_hl -lhdf5' > ../Makevars ;;
    *) : > ../Makevars ;;
  esac
  case $1 in
    rhdf5filters) mkdir -p inst/lib ;;
    rhdf5) cp debian/hdf5-1.14-private/*.h src ;;
  esac
}

install_from_debian() {
  local package source
  fetch_debian_index
  for package in "$@"; do
    echo "Building $package"
    source=r-bioc-$(tr '[:upper:]' '[:lower:]' <<< "$package")
    cd "$work"
    private_apt source "$source" > /dev/null
    cd "$source"-*/
    adapt_to_environment "$package"
    R_MAKEVARS_USER=$work/Makevars R CMD INSTALL --no-test-load . > ../log 2>&1 || {
      tail -n 40 ../log
      return 1
    }
  done
}

# An interrupted R CMD INSTALL leaves its lock behind.
rm -rf "$library"/00LOCK*
packages=()
for package in $(grep -v '^#' tools/bioconductor.txt); do
  [[ -f $library/$package/Meta/package.rds ]] || packages+=("$package")
done

if reaches_bioconductor; then
  install_with_biocmanager "${packages[@]}"
else
  install_from_debian "${packages[@]}"
fi
