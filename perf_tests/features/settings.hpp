// What the command line asks for.
#pragma once

#include "compare/settings.hpp"

namespace polychrome::features {

/// A comparison is a feature's name.
struct Settings : compare::CommonSettings {
  std::vector<std::string> types{"double"};
};

Settings parse_settings(int argc, const char* const* argv, bool may_print);

}  // namespace polychrome::features
