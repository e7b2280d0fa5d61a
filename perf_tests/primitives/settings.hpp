// What the command line asks for.
#pragma once

#include <array>

#include "common/settings.hpp"

namespace polychrome::bench {

struct Settings : CommonSettings {
  bool is_float = false;
  /// Rows and columns of the dense matrices.
  std::vector<std::array<int, 2>> shapes{{1000, 1000}, {8192, 8192}, {1000000, 64}, {64, 1000000}};
  std::vector<double> densities{0.01, 0.1, 0.5};
  std::vector<std::string> formats{"csr", "csc"};
  /// Of dense matrices, and of blocks.
  std::vector<std::string> orders{"row", "column"};
  std::vector<int> block_sizes{2, 3, 4, 8};
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::bench
