#!/usr/bin/env bash
# A job array with a task for each line REF SEC OUT of a list: submit.sh pairs LIST [OPTION...]
#SBATCH --job-name=halocorr-pairs
#SBATCH --time=00:30:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Slurm runs a copy of this file. Without submit.sh, ask it where the original is.
original() { squeue --noheader --jobs "$SLURM_JOB_ID" --format %o | sed -n '1s/\.sbatch.*//p'; }
# shellcheck source=jobs/common.sh
source "${HALOCORR_JOBS:-$(dirname "$(original)")}/common.sh"
# shellcheck source=jobs/pair-list.sh
source "$jobs/pair-list.sh"

read_pairs "${1:?give the list of pairs}"
task=${SLURM_ARRAY_TASK_ID:-0}
((task >= 1 && task <= ${#outputs[@]})) || refuse "$1 needs --array=1-${#outputs[@]}."
run_to_the_end coherence "${@:2}" "--output=${outputs[task - 1]}" \
  -- "${references[task - 1]}" "${secondaries[task - 1]}"
