# shellcheck shell=bash disable=SC2034
# What the job scripts know of the cluster. Edit this file, or name your own in HALOCORR_SITE; what
# yours leaves out is taken from here.

account=
partition=
gpus_per_node=4    # A rank for each. With 0, jobs run on CPUs, with ranks_per_cpu_node.
ranks_per_cpu_node=1
cores_per_rank=16
modules=()         # Such as (cuda/13.0 openmpi)
sbatch_options=()  # Such as (--qos=long)

# --gpus-per-task or a binding would hide the other ranks' GPUs from NCCL.
launcher=(srun --mpi=pmix --kill-on-bad-exit=1 --gpu-bind=none)

program=()         # Such as (apptainer exec --nv halocorr.sif halocorr). Default: the one beside jobs/.
warning_seconds=120  # Before the time limit, at which a job records its progress and requeues itself
most_requeues=10
