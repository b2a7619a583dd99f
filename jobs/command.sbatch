#!/usr/bin/env bash
# Any command, run once and as it is given: submit.sh command doctor
#SBATCH --job-name=halocorr-command
#SBATCH --time=00:30:00
#SBATCH --no-requeue
set -euo pipefail

# Slurm runs a copy of this file. Without submit.sh, ask it where the original is.
original() { squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | sed -n '1s/\.sbatch.*//p'; }
# shellcheck source=jobs/common.sh
source "${HALOCORR_JOBS:-$(dirname "$(original)")}/common.sh"

launch "$@"
exit "$status"
