#!/usr/bin/env bash
# Installs what is missing, builds build/bin/halocorr and runs every test.
# Arguments name suites, as for tests/run-built.sh.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=jobs/setup.sh
source jobs/setup.sh

install_build_packages
install_packages libgtest-dev gdal-bin munge slurmctld slurmd slurm-client strace python3-dev
find_python tests/requirements.txt numpy astropy h5py xarray h5netcdf matplotlib PIL pytest scipy \
  rioxarray snaphu xdist nanobind
build -DHALOCORR_TESTS=ON -DHALOCORR_PYTHON=ON -DPython_EXECUTABLE="$(command -v "$PYTHON")"
(($#)) || set -- unit parallel program package python
tests/run-built.sh build/bin "$@"
