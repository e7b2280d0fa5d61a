// What the command line asks for.
#pragma once

#include "common/settings.hpp"

namespace polychrome::bench {

/// A comparison is spmv, symgs, or solve- and a preconditioner's name.
struct Settings : CommonSettings {
  bool gmres = false;
  double tolerance = 1e-8;
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::bench
