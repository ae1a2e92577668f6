#!/bin/bash
# One part of a sweep for each task of a Slurm job array. sweeps/submit-array submits it. By hand,
# with the environment of rfr-sweep active:
#
#   sbatch --array=0-99 sweeps/array.sbatch SPEC STORE 100 [FIRST [OPTION OF RUN]...]
#
# Task K runs part FIRST + K, since Slurm limits the indices of an array.
# Options before the script's name, such as --partition or --time, go before the ones below.

#SBATCH --job-name=rfr-sweep
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=2G
#SBATCH --time=00:30:00
#SBATCH --requeue

set -eu
usage="usage: sbatch --array=0-99 array.sbatch SPEC STORE 100"
part=$((${SLURM_ARRAY_TASK_ID:?$usage} + ${4:-0}))
exec rfr-sweep run "${1:?$usage}" -o "${2:?$usage}" --part "$part/${3:?$usage}" "${@:5}"
