#!/usr/bin/env bash
# Runs clang-tidy on one source file, and prints only its findings.
set -euo pipefail

if [[ $1 == *.cu ]]; then
  toolkit=$(sed -n 's|^CUDAToolkit_BIN_DIR:PATH=\(.*\)/bin$|\1|p' build/CMakeCache.txt)
  if [[ ! -d $toolkit ]]; then
    echo "$1 is not checked: there is no CUDA toolkit"
    exit
  fi
  # Clang does not take nvcc's options, and includes a header that CUDA 13 no longer has.
  mkdir -p build/tidy
  touch build/tidy/texture_fetch_functions.h
  how=(-- -std=c++20 -I. -isystem build/tidy -isystem "$toolkit/include/cccl" --cuda-path="$toolkit"
    --cuda-host-only -nocudalib -Wno-unknown-cuda-version)
else
  how=(-p build/tidy)
fi
findings=$(clang-tidy-22 --quiet "$1" "${how[@]}" 2>&1) || {
  echo "$findings"
  exit 1
}
