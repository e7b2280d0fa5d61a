// What the command line asks for.
#pragma once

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

struct Settings {
  std::vector<Source> sources;
  /// spmv, symgs, or solve- and a preconditioner's name.
  std::vector<std::string> comparisons{"spmv"};
  std::vector<std::string> skipped;
  bool only_ours = false;
  bool gmres = false;
  double tolerance = 1e-8;
  double max_seconds = 2;
  /// Set if there is nothing to run, after help or a wrong argument.
  std::optional<apps::ExitStatus> exit_status;
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::compare
