#!/usr/bin/env bash
# Builds the Python environment of the benchmarks' peers, in $CANTONS_CACHE/peers.
set -euo pipefail
source tools/conda.sh

prefix=$CANTONS_CACHE/peers
# The copy of this script marks a finished environment, and the versions that it holds.
cmp -s "$0" "$prefix/made-by.sh" && exit

conda_install "$prefix" python=3.12 pip eigen=3.4 cxx-compiler
export PATH=$prefix/bin:$PATH PIP_ROOT_USER_ACTION=ignore
python -m pip install --quiet pybanksy==1.3.5 scikit-learn squidpy pybind11 setuptools wheel
# GraphPCA's fastest mode on large data is a compiled module, which its wheel lacks.
python -m pip install --quiet --no-deps --no-build-isolation --no-binary st-graphpca st-graphpca==2.2.0
python -c 'import gpca_cpp'
cp "$0" "$prefix/made-by.sh"
