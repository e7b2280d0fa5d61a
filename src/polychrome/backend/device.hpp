// What the library was built for, and what it runs on.
#pragma once

#include <optional>
#include <string>

#include <polychrome/backend/gpu_choice.hpp>

namespace polychrome {

/// The calling thread's current GPU. 0 if there is none.
int current_gpu() noexcept;

/// What to tell Kokkos of its GPU, by decide_gpu(), for the rank with this number on its node.
/// Nothing in a CPU build. Throws if there is no GPU that can run this build.
std::optional<int> choose_gpu(int node_rank, CurrentGpu standing = CurrentGpu::unchosen);

/// While this lives, the library's GPU is the thread's current one; then the caller's is again.
/// It does nothing in a CPU build, or before Kokkos has started.
class GpuScope {
 public:
  GpuScope() noexcept;
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope();  // NOLINT(performance-trivially-destructible): only in a CPU build

 private:
  std::optional<int> callers_gpu_;
};

/// Before Kokkos starts: asks the GPU's runtime not to put off loading a kernel until its launch.
void load_kernels_at_start();

/// The threads for one of `ranks_on_node` ranks, so that together they do not outnumber the cores.
/// Nothing if the user has chosen a count, or the back end has no threads.
std::optional<int> choose_thread_count(int ranks_on_node);

/// The CPU threads that run this rank's kernels; 1 on a GPU.
int host_thread_count();

/// The back end and its hardware, such as "Cuda on NVIDIA H100 80GB HBM3".
std::string describe_device();

/// Equal on two ranks of one node if and only if their kernels use the same memory.
int memory_identity();

}  // namespace polychrome
