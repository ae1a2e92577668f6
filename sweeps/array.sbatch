#!/bin/bash
# One part of a sweep for each task of a Slurm job array. With the environment of rfr-sweep active:
#
#   sbatch --array=0-99 sweeps/array.sbatch SPEC STORE 100
#
# To run again the parts that were cut short, keep the same number of parts:
#
#   sbatch --array=$(rfr-sweep status STORE --parts 100) sweeps/array.sbatch SPEC STORE 100
#
# Options before the script's name, such as --partition or --time, go before the ones below.

#SBATCH --job-name=rfr-sweep
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=00:30:00
#SBATCH --requeue

set -eu
usage="usage: sbatch --array=0-99 array.sbatch SPEC STORE 100"
exec rfr-sweep run "${1:?$usage}" -o "${2:?$usage}" \
    --part "${SLURM_ARRAY_TASK_ID:?$usage}/${3:?$usage}" --workers "$SLURM_CPUS_PER_TASK"
