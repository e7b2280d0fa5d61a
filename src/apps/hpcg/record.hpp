// Everything that a run measured, from which the rating and each kind of output are made.
#pragma once

#include <string>
#include <vector>

#include <polychrome/krylov/result.hpp>

#include "parameters.hpp"

namespace hpcg {

inline constexpr int reference_iterations = 50;

struct SpectralTest {
  static constexpr int plain_limit = 12;
  static constexpr int preconditioned_limit = 2;

  int plain_iterations = 0;
  int preconditioned_iterations = 0;
  bool passed = false;
};

struct SymmetryTest {
  double matrix_departure = 0;
  double multigrid_departure = 0;

  bool passed() const { return matrix_departure <= 1 && multigrid_departure <= 1; }
};

/// Bytes that a kernel must move, over its time, for all ranks together.
struct Bandwidth {
  std::string kernel;
  double bytes_per_second;
};

struct Record {
  Grid grid;
  Profile profile = Profile::official;
  /// Whether any rank got such memory.
  bool compressible = false;
  bool colour_from_graph = false;
  std::string device;
  int threads = 1;
  bool quick_path = false;

  double setup_seconds = 0;
  double optimise_seconds = 0;
  /// One SpMV and one V-cycle in natural order.
  double reference_kernel_seconds = 0;
  double first_residual = 0;
  std::vector<double> reference_residuals;

  SpectralTest spectral;
  SymmetryTest symmetry;
  bool reached_reference_residual = false;
  int iterations_per_set = 0;

  /// The scaled residual at the end of each timed set.
  std::vector<double> set_residuals;
  /// Summed over the timed sets, on rank 0.
  polychrome::SolveTimes seconds;
  /// The time in global reductions, over the ranks.
  double least_reduction_seconds = 0;
  double most_reduction_seconds = 0;
  double mean_reduction_seconds = 0;

  /// What the optimised data takes on all ranks together.
  double optimised_bytes = 0;
  /// For the rank, or the GPU, that has the most.
  double estimated_bytes = 0;
  double used_bytes = 0;
  /// For all ranks together: what the problem takes at its peak, and what their GPUs or nodes have.
  double filled_bytes = 0;
  double installed_bytes = 0;

  double stream_triad = 0;
  double stream_read = 0;
  std::vector<Bandwidth> kernels;
};

}  // namespace hpcg
