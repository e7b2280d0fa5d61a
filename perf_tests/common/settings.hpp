// What any benchmark program takes from its command line.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <polychrome/core/index.hpp>

#include "exit_status.hpp"

namespace polychrome::bench {

/// A model at a size, or else a file.
struct Source {
  std::string name;
  std::optional<GlobalIndex> rows;
};

struct CommonSettings {
  std::vector<Source> sources;
  /// Of the models that give none.
  std::vector<double> sizes{1e4, 1e5, 1e6};
  std::vector<std::string> comparisons;
  std::vector<std::string> skipped;
  bool only_ours = false;
  double max_seconds = 2;
  /// Set if there is nothing to run, after help or a wrong argument.
  std::optional<apps::ExitStatus> exit_status;

  bool runs(const std::string& comparison) const {
    return std::count(comparisons.begin(), comparisons.end(), comparison) > 0;
  }
  bool skips(const std::string& tested) const {
    return std::count(skipped.begin(), skipped.end(), tested) > 0;
  }
};

}  // namespace polychrome::bench
