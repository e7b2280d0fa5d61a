#!/bin/bash
# One rank for each of the 8 dies of a node with 4 AMD MI250X. This has not run on a cluster.
# Add your site's --account and --partition, and load the modules that you built with.
#
#   sbatch --nodes=8 configs/slurm/amd.sbatch build/hip/bin/xhpcg --auto --rt=1800
#   sbatch --nodes=1 configs/slurm/amd.sbatch build/hip/bin/polychrome solve A.pcsr --precond amg --out x.mtx

#SBATCH --job-name=polychrome
#SBATCH --time=01:00:00
#SBATCH --exclusive
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=7

# With Cray's MPICH, and its GPU library linked, this sends halos straight from GPU memory:
# export MPICH_GPU_SUPPORT_ENABLED=1

# Each rank sees all of its node's GPUs, and takes the one of its number on the node. Do not add
# --gpus-per-task or --gpu-bind: they hide the others, which can break MPI's copies between GPUs.
# The dies are not numbered in the order of the cores that they are wired to. If your site gives a
# --cpu-bind=mask_cpu list in the dies' order, use it in place of --cpu-bind=cores.
# In some versions of Slurm, srun does not inherit --cpus-per-task.
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --kill-on-bad-exit=1 "$@"
