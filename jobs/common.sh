# shellcheck shell=bash
# What submit.sh and the sbatch scripts share. Sourcing it reads the site's settings.

jobs=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# From the start of a job, because loading modules can take as long as the warning gives.
warned=0 pid=
trap 'warned=1; [[ -z $pid ]] || kill -USR1 "$pid" 2>/dev/null || true' USR1

refuse() {
  echo "halocorr jobs: $*" >&2
  exit 2
}

# Prints a text file with neither a byte-order mark nor carriage returns.
plain_text() {
  [[ -f $1 && -r $1 ]] || refuse "cannot read $1. Check the path."
  if [[ $(od -An -N2 -tx1 "$1") =~ ff\ fe|fe\ ff ]]; then iconv -f UTF-16 -t UTF-8 "$1"; else cat "$1"; fi |
    LC_ALL=C sed -e '1s/^\xEF\xBB\xBF//' -e 's/\r$//' -e 's/\r/\n/g'
}

# shellcheck source=jobs/site.sh
source "$jobs/site.sh"
if [[ -n ${HALOCORR_SITE:-} ]]; then
  settings=$(plain_text "$HALOCORR_SITE")
  eval "$settings"
fi
[[ ${launcher[0]} != *' '* || -x ${launcher[0]} ]] ||
  refuse "launcher is a list. Write it as launcher=(${launcher[0]})."
if ((${#program[@]} == 0)); then
  program=(halocorr)
  for candidate in "$jobs/../build/bin/halocorr" "$jobs/../bin/halocorr"; do
    if [[ -x $candidate ]]; then program=("$candidate"); fi
  done
fi

# Runs halocorr on the job's ranks, passes SIGUSR1 on to them, and sets status.
launch() {
  if ((${#modules[@]})); then
    # The module systems' own functions read variables that are not set.
    set +u
    module load "${modules[@]}"
    set -u
  fi
  # Some releases of srun do not inherit the job's.
  export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
  # After sbatch --export=NONE, srun would keep the modules' settings from the ranks.
  export SLURM_EXPORT_ENV=ALL
  status=75
  ((!warned)) || return 0
  # The ranks get their own SIGTERM, and need this shell to stay while they record their progress.
  trap : TERM
  "${launcher[@]}" "${program[@]}" "$@" &
  pid=$!
  # A signal ends the wait, but not the launcher.
  while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
  status=0
  wait "$pid" || status=$?
}

# run_to_the_end COMMAND ARGUMENT... continues the run, and requeues the job if it is stopped again.
run_to_the_end() {
  local requeues=${SLURM_RESTART_COUNT:-0} job=$SLURM_JOB_ID
  # The last task of an array has the number of the whole array.
  if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID; fi
  launch "$1" --resume "${@:2}"
  # A warning that comes during the launcher's own start-up kills it.
  ((status == 75 || (warned && status > 128))) || exit "$status"
  if ((requeues >= most_requeues)); then
    echo "halocorr jobs: not finished after $requeues requeues. Submit the job again to continue." >&2
  elif [[ $(squeue --noheader --jobs "$job" --format %T) == RUNNING ]]; then
    echo "halocorr jobs: requeue $((requeues + 1)) of at most $most_requeues." >&2
    scontrol requeue "$job"
  fi
  exit 75
}
