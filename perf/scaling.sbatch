#!/usr/bin/env bash
# One run of scaling.py's study, and then the removal of what it no longer needs: SPENT WORD...
#SBATCH --job-name=halocorr-scaling
#SBATCH --time=00:30:00
#SBATCH --no-requeue
set -euo pipefail

# shellcheck source=jobs/common.sh
source "${HALOCORR_JOBS:?submit this with perf/scaling.py}/common.sh"

launch "${@:2}"
rm -rf -- "$1"
exit "$status"
