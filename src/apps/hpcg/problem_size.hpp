// Whether a problem size is allowed and fits in memory, decided before anything is allocated.
#pragma once

#include "parameters.hpp"

namespace hpcg {

inline constexpr int level_count = 4;

/// What the memory estimate needs to know of the machine and the run.
struct MemoryBudget {
  /// For the rank that has the least.
  double bytes_per_rank;
  /// What the runtime takes beside the arrays, as kernels start.
  double runtime_bytes;
  int slice_width;
  bool on_gpu;
  Profile profile = Profile::official;
  /// The most that the library keeps of arrays that the run has finished with.
  double idle_bytes = 0;
};

/// The most bytes that one rank with this box holds at any time in a run.
double estimate_memory(const Triple& box, const Triple& ranks, const MemoryBudget& budget);

/// The same, for the largest box of a grid.
double estimate_memory(const Grid& grid, const MemoryBudget& budget);

/// The largest box that rates well and leaves some memory spare, or the smallest of all.
Triple choose_box(const Triple& ranks, const MemoryBudget& budget);

/// Throws, with the cause and the nearest sizes that work, if a rank's box cannot be run.
void check_problem_size(const Grid& grid, const MemoryBudget& budget);

}  // namespace hpcg
