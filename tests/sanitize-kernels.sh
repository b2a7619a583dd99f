#!/usr/bin/env bash
# tests/sanitize-kernels.sh BIN_DIR [TOOL...] runs every GPU kernel under compute-sanitizer's tools.
set -euo pipefail

bin=$(cd "${1:?usage: sanitize-kernels.sh BIN_DIR [TOOL...]}" && pwd)
shift
(($#)) || set -- memcheck synccheck racecheck
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export HALOCORR_REQUIRE_GPU=1

"$bin/halocorr" simulate scene -o stack --shape 61x83 --dates 3 --quiet
"$bin/halocorr" stack stack/2*.npy -o pairs.h5 --layers coherence,interferogram --device cpu --quiet
"$bin/halocorr" simulate stack -o dates --shape 23x41 --dates 70 --target-share 0.02 --quiet
"$bin/halocorr" displacement dates/20200[1-4]*.npy -o motion --wavelength 0.05 --window 3x5 \
  --stride 1x1 --device cpu --quiet
"$bin/halocorr" simulate cube -o cube.fits --shape 45x150 --planes 9 --holes 0.02 --quiet
"$bin/halocorr" simulate record -o record.bin --samples 50200 --bursts 2 --quiet 2>/dev/null
"$bin/halocorr" simulate picture -o picture --shape 90x130 --object-shape 9x9 --quiet

for tool in "$@"; do
  checks=()
  check() {
    compute-sanitizer --tool "$tool" --error-exitcode 1 "$@" >"${#checks[@]}.log" 2>&1 &
    checks+=($!)
  }
  program() { check "$bin/halocorr" "$@" -o "${#checks[@]}.h5" --overwrite --device gpu --quiet; }

  # Much of a tool's time is on the host.
  shards=$(((1 + $(nproc)) / 2))
  for ((shard = 0; shard < shards; ++shard)); do
    GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$shard \
      check "$bin/unit_tests" --gtest_brief=1 --gtest_filter='*/gpu'
  done
  # These kernels are tested through the program.
  program stack stack/2*.npy --layers coherence,dispersion \
    --flatten none --flatten stack/true_phase.npy --flatten none
  program stack dates/20200[1-3]*.npy --event 20200301 --pairs reference:1
  program link dates/20200[1-5]*.npy --window 7x9 --stride 4x5 --ministack 4 --keep-state
  for ministack in 7 13 22 30 40 70; do
    program link dates/2*.npy --window 7x9 --stride 4x5 --ministack "$ministack" \
      --estimator "$( ((ministack % 2)) && echo weighted || echo emi)"
  done
  program coherence stack/2020010*.npy stack/2020011*.npy --remove-fringes --looks 2x3 --window 3x3
  program unwrap pairs.h5
  for patch in 16 32 64; do program filter pairs.h5 --patch "$patch"; done
  program timeseries motion/unwrapped.nc
  for order in 2 5; do
    program deconvolve cube.fits --order "$order" --model --protect 9,9,3 --center 3,100
  done
  program deconvolve cube.fits --normalize-flux
  program match picture/picture.npy picture/object_0.npy --metric zncc --best 5 --min-distance 20
  for period in 3.7 8 20.25; do
    program correlate record.bin --period "$period" --capture-samples 1004 --layout planar --g2 \
      --block-segments 100 --reject-clipped 0 --lags 60 --spectrum 256
  done

  failed=0
  for number in "${!checks[@]}"; do
    wait "${checks[number]}" || { failed=1 && cat "$number.log"; }
  done
  ((failed == 0)) || exit 1
  echo "$tool found nothing in ${#checks[@]} runs, by $SECONDS s."
done
