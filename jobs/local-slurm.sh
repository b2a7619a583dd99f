#!/usr/bin/env bash
# A private one-node Slurm cluster on the loopback address, for trying the job scripts.
#
#   jobs/local-slurm.sh start DIR && source DIR/environment.sh
#   jobs/local-slurm.sh stop DIR
set -euo pipefail

usage='usage: local-slurm.sh start|stop DIR'
folder=$(realpath -m -- "${2:?$usage}")
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
export PATH=$PATH:/usr/sbin SLURM_CONF=$folder/slurm.conf
daemons=(slurmd slurmctld munged)

fail() {
  echo "local-slurm.sh: $*" >&2
  exit 1
}

# within SECONDS COMMAND...: whether the command succeeds by then.
within() {
  local end=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < end)) || return 1
    sleep 0.1
  done
}

# Prints the process of one of this cluster's daemons, if it is running. The number may be stale.
process_of() {
  local pid
  pid=$(cat "$folder/$1.pid" 2>/dev/null) &&
    grep -qaF "$folder/" "/proc/$pid/cmdline" 2>/dev/null && echo "$pid"
}

has_ended() { ! process_of "$1" >/dev/null; }
has_no_jobs() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }
is_idle() { [[ $(sinfo --noheader --format %T 2>/dev/null) == idle ]]; }

# Two neighbours, below the range that the kernel hands out by itself.
free_port() {
  local port
  while port=$((20000 + RANDOM % 10000)) &&
    grep -qE ":($(printf '%04X|%04X' "$port" $((port + 1)))) " /proc/net/tcp; do :; done
  echo "$port"
}

write_configuration() {
  local host address port
  # Told not to listen on every address, Slurm listens on that of the host's name.
  host=$(hostname -s)
  address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }') || true
  [[ $address == 127.* ]] ||
    fail "$(hostname) is not a loopback address, so the cluster would not be private." \
      "Add '127.0.0.1 $(hostname)' at the top of /etc/hosts."
  port=$(free_port)
  # The node claims more than it has, so that jobs of several ranks run on any machine.
  cat >"$SLURM_CONF" <<END
ClusterName=halocorr
SlurmctldHost=$host($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=$address CPUs=64
PartitionName=local Nodes=ALL Default=YES
END
  cat >"$folder/site.sh" <<END
partition=local
gpus_per_node=0
ranks_per_cpu_node=2
cores_per_rank=1
END
  printf 'export SLURM_CONF=%q HALOCORR_SITE=%q OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp\n' \
    "$SLURM_CONF" "$folder/site.sh" >"$folder/environment.sh"
}

start() {
  [[ $folder =~ ^[A-Za-z0-9/._-]{1,70}$ ]] ||
    fail "Slurm needs a short folder name of plain characters, such as /tmp/slurm."
  has_ended slurmctld || fail "a cluster is already running in $folder."
  [[ -e $SLURM_CONF || -z $(ls -A "$folder" 2>/dev/null) ]] ||
    fail "$folder is not empty, and not an earlier cluster's. Name a new folder."
  install_packages munge slurmctld slurmd slurm-client
  mkdir -p "$folder"/{state,spool}
  chmod 700 "$folder"
  write_configuration
  (umask 077 && head -c 1024 /dev/urandom >"$folder/munge.key")
  trap stop EXIT
  # Without --force it would insist on a socket that all users can reach.
  munged --force "--socket=$folder/munge.socket" "--key-file=$folder/munge.key" \
    "--pid-file=$folder/munged.pid" "--log-file=$folder/munged.log" \
    "--seed-file=$folder/munged.seed" 2>>"$folder/munged.log"
  slurmctld -c -f "$SLURM_CONF"
  slurmd -c -f "$SLURM_CONF"
  within 60 is_idle || fail "the cluster did not start. See the logs in $folder."
  trap - EXIT
  echo "Slurm is running. To use it: source $folder/environment.sh"
}

stop() {
  local daemon pid
  if ! has_ended slurmctld; then
    scancel --partition=local || true
    within 40 has_no_jobs || echo "local-slurm.sh: some jobs have not ended." >&2
  fi
  for daemon in "${daemons[@]}"; do
    pid=$(process_of "$daemon") || continue
    kill "$pid"
    within 20 has_ended "$daemon" || kill -KILL "$pid"
  done
}

case $1 in
  start | stop) "$1" ;;
  *) fail "$usage" ;;
esac
