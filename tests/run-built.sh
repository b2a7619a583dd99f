#!/usr/bin/env bash
# Runs the tests on programs that are already built, in a checkout or in a bundle.
#
#   tests/run-built.sh BIN_DIR [unit] [parallel] [program] [package] [python] [sanitizer]
#
# With no suite named it runs the first three. `package` installs the build that BIN_DIR is in, so
# a bundle cannot run it. `python` tests the Python package of that build, or else one that is
# installed. `sanitizer` needs a GPU and compute-sanitizer.
# PYTHON names the interpreter, and PYTEST_ADDOPTS passes options to pytest.
set -euo pipefail

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
bin=$(cd "${1:?usage: run-built.sh BIN_DIR [SUITE...]}" && pwd)
shift
(($#)) || set -- unit parallel program
# shellcheck source=jobs/local-mpi.sh
source "$tests/../jobs/local-mpi.sh"
# For builds of the sanitize presets. The caller's own options come last, and win.
export TSAN_OPTIONS="suppressions='$tests/open-mpi.tsan' ${TSAN_OPTIONS:-}"
# Open MPI leaks, so only the unit tests, which do not start it, are checked for that.
own_asan_options=${ASAN_OPTIONS:-}
export ASAN_OPTIONS="detect_leaks=0 $own_asan_options"

for suite in "$@"; do
  echo "== $suite tests"
  case $suite in
    unit) ASAN_OPTIONS=$own_asan_options "$bin/unit_tests" --gtest_brief=1 ;;
    parallel)
      for ranks in 1 2 3 7; do
        echo "-- on $ranks"
        timeout 300 mpirun --bind-to none -n "$ranks" "$bin/parallel_tests" --gtest_brief=1
      done
      echo "-- on a stand-in for a GPU"
      timeout 300 mpirun --bind-to none -n 2 "$bin/stand_in_tests" --gtest_brief=1 \
        --gtest_filter='*/gpu'
      ;;
    program)
      # By file, because the Slurm tests share a cluster.
      spread=()
      if "${PYTHON:-python3}" -c 'import xdist' 2>/dev/null; then spread=(-n auto --dist loadfile); fi
      HALOCORR_BIN=$bin "${PYTHON:-python3}" -m pytest -q -p no:cacheprovider "${spread[@]}" \
        "$tests/program"
      ;;
    package)
      HALOCORR_BIN=$bin "${PYTHON:-python3}" -m pytest -q -p no:cacheprovider \
        -o "pythonpath='$tests/program'" "$tests/package"
      ;;
    python)
      PYTHONPATH=$bin/../python${PYTHONPATH:+:$PYTHONPATH} HALOCORR_BIN=$bin \
        "${PYTHON:-python3}" -m pytest -q -p no:cacheprovider -W error \
        -o "pythonpath='$tests/program'" "$tests/python"
      ;;
    sanitizer) "$tests/sanitize-kernels.sh" "$bin" ;;
    *)
      echo "run-built.sh: there is no suite '$suite'." \
        "Give unit, parallel, program, package, python or sanitizer." >&2
      exit 2
      ;;
  esac
done
