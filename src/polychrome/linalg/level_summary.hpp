// What is told of each level of an algebraic multigrid hierarchy.
#pragma once

#include <vector>

#include <polychrome/core/index.hpp>

namespace polychrome {

struct LevelSummary {
  /// Over all ranks.
  GlobalIndex rows = 0;
  GlobalIndex entries = 0;
  /// Those that have any of the rows.
  int ranks = 0;
  /// This rank's, for the level's smoother and the making of the next level, or for its inverse.
  double setup_seconds = 0;
};

/// The entries of all the levels, over those of the finest.
inline double operator_complexity(const std::vector<LevelSummary>& levels) {
  if (levels.empty() || levels.front().entries == 0) return 1;
  GlobalIndex entries = 0;
  for (const LevelSummary& level : levels) entries += level.entries;
  return static_cast<double>(entries) / static_cast<double>(levels.front().entries);
}

}  // namespace polychrome
