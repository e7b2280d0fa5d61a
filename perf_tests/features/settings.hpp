// What the command line asks for.
#pragma once

#include "common/settings.hpp"

namespace polychrome::bench {

/// A comparison is a feature's name.
struct Settings : CommonSettings {
  std::vector<std::string> types{"double"};
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::bench
