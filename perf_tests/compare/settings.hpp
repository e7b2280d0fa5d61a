// What the command line asks for.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <polychrome/core/index.hpp>

#include "exit_status.hpp"

namespace polychrome::compare {

/// A model at a size, or else a file.
struct Source {
  std::string name;
  std::optional<GlobalIndex> rows;
};

/// What both comparing programs take.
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

  bool skips(const std::string& tested) const {
    return std::count(skipped.begin(), skipped.end(), tested) > 0;
  }
};

/// A comparison is spmv, symgs, or solve- and a preconditioner's name.
struct Settings : CommonSettings {
  bool gmres = false;
  double tolerance = 1e-8;
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::compare
