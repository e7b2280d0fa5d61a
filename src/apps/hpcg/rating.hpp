// HPCG's fixed model of the work in a run, and the rating and verdict that follow from it.
#pragma once

#include <array>

#include "problem_size.hpp"
#include "record.hpp"

namespace hpcg {

struct LevelSize {
  GlobalIndex rows;
  GlobalIndex entries;
  /// What the reference implementation would hold, on all ranks.
  double model_bytes;
};

/// The counts do not depend on what an implementation really executes.
struct Rating {
  explicit Rating(const Record& record);

  std::array<LevelSize, level_count> levels{};

  double dot_flops = 0;
  double waxpby_flops = 0;
  double spmv_flops = 0;
  double multigrid_flops = 0;
  double flops = 0;
  double bytes_read = 0;
  double bytes_written = 0;

  /// The share of the work that counts: 50 over the iterations in a set.
  double credit = 0;
  /// The timed sets, with set-up and optimisation charged once for every ten.
  double charged_seconds = 0;
  double gflops = 0;
  /// By the rules of HPCG 2.4, which do not charge set-up.
  double historical_gflops = 0;

  double residual_mean = 0;
  double residual_variance = 0;
  bool reproducible = false;
  bool valid = false;
};

/// Why the run could not be official at any length, in sentences.
std::vector<std::string> broken_rules(const Record& record);

}  // namespace hpcg
