#!/usr/bin/env bash
# Installs what is missing and builds halocorr. Then, on two ranks, it computes the coherence of a
# simulated scene and the velocity of a simulated stack, in the folder given (default: demo/).
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$(realpath -m -- "${1:-$root/demo}")
cd "$root"
# shellcheck source=jobs/setup.sh
source jobs/setup.sh
# shellcheck source=jobs/local-mpi.sh
source jobs/local-mpi.sh

install_build_packages
if [[ -f build/CMakeCache.txt ]]; then
  build
else
  build -DHALOCORR_TESTS=OFF
fi

halocorr=(mpirun --bind-to none -n 2 "$root/build/bin/halocorr")
"${halocorr[@]}" simulate scene -o "$folder/scene" --shape 2000x3000 --seed 1 --overwrite
"${halocorr[@]}" coherence "$folder/scene/reference.npy" "$folder/scene/secondary.npy" \
  -o "$folder/coherence.h5" --layers coherence,interferogram --quicklook "$folder/coherence.png" \
  --overwrite
"${halocorr[@]}" simulate stack -o "$folder/stack" --shape 600x1500 --dates 24 --seed 1 --overwrite
"${halocorr[@]}" displacement "$folder"/stack/20*.npy -o "$folder/motion" --wavelength 0.05546576 \
  --overwrite
"${halocorr[@]}" stack "$folder"/stack/20*.npy -o "$folder/stack.h5" --looks 3x6 \
  --quicklook "$folder/stack.png" --overwrite
echo "The result is $folder/coherence.h5, and its picture $folder/coherence.png"
echo "The map of velocity is $folder/motion/velocity.png, and that of coherence $folder/stack.png"
