#!/bin/bash
# One rank for each of the 8 dies of a node with 4 AMD MI250X. This has not run on a cluster.
# Add your site's --account and --partition, and load the modules that you built with.
#
#   sbatch --nodes=8 configs/slurm/amd.sbatch build/hip/bin/xhpcg --nx=256 --ny=256 --nz=256 --rt=1800
#   sbatch --nodes=1 configs/slurm/amd.sbatch build/hip/bin/polychrome solve A.pcsr --precond amg --out x.mtx

#SBATCH --job-name=polychrome
#SBATCH --time=01:00:00
#SBATCH --exclusive
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=7

# With Cray's MPICH, and its GPU library linked, this sends halos straight from GPU memory:
# export MPICH_GPU_SUPPORT_ENABLED=1

# The dies are not numbered in the order of the cores that they are wired to, so Slurm chooses.
# In some versions of Slurm, srun does not inherit --cpus-per-task.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --gpus-per-task=1 --gpu-bind=closest \
  --kill-on-bad-exit=1 "$@"
