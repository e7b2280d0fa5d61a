// What the solve for one column has met so far.
#pragma once

#include <polychrome/solver/fallback.hpp>

namespace polychrome {

struct Fallback::Course {
  int column = 0;
  double tolerance = 0;
  /// A named one is binding, and spares x the test of its error.
  bool is_tolerance_named = false;
  int iterations_left = 0;
  Result result = {};
  std::vector<Attempt> abandoned = {};
  /// The factor by which the last run cut the residual.
  double gain = 0;
  Magnitudes magnitudes = {};
  bool has_met_rounding = false;
  bool is_at_rounding_limit = false;
  /// The fastest of the stages that were only too slow, and its log gain in an iteration.
  std::optional<std::size_t> fastest = std::nullopt;
  double best_rate = 0;
  bool has_resumed = false;
  /// A pivoted LU of the whole matrix did not reach the tolerance, which only rounding explains.
  bool has_lu_failed = false;
};

}  // namespace polychrome
