#!/usr/bin/env bash
# Installs the Python package as users do, into fresh virtual environments outside the checkout:
# from a wheel and from the git URL of the last commit, each with and without CUDA. In each it runs
# the example. It compiles the kernels four times, so CI leaves it out.
#
# PYTHON names the interpreter.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
unset PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 MPLBACKEND=agg

# check ON|OFF wheel|git
check() {
  local cuda=$1 source
  source=git+file://$root@$(git -C "$root" rev-parse HEAD)
  # With these, CMake fails if the build so much as looks for MPI or HDF5.
  local -x CMAKE_ARGS="${CMAKE_ARGS:-} -DHALOCORR_CUDA=$cuda -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
                       -DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON"
  echo "== from $2, with CUDA $cuda"
  rm -rf venv wheels velocity.png
  "${PYTHON:-python3}" -m venv venv
  if [[ $2 == wheel ]]; then
    venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$root"
    source=$(echo "$folder"/wheels/*.whl)
  fi
  venv/bin/pip install --quiet --no-cache-dir "$source"
  venv/bin/python -W error - "$cuda" <<'END'
import sys, numpy, halocorr
print("CUDA", halocorr.cuda_version, "computes on the", halocorr.default_device())
assert (halocorr.cuda_version is not None) == (sys.argv[1] == "ON")
assert abs(halocorr.coherence(*numpy.ones((2, 9, 9), complex)) - 1).max() < 1e-5
END
  if ldd venv/lib/*/site-packages/halocorr/*.so | grep -E 'mpi|hdf5|fmt|cuda'; then
    echo "The module must not need that." >&2
    exit 1
  fi
  venv/bin/pip install --quiet 'halocorr[plot]'
  venv/bin/python -W error "$root/docs/examples/velocity.py"
  test -s velocity.png
}

builds=(OFF)
if command -v nvcc >/dev/null; then builds+=(ON); fi
for cuda in "${builds[@]}"; do
  check "$cuda" wheel
  check "$cuda" git
done
echo "Every installation works."
