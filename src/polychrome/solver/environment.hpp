// Options from the environment, by which a compiled program is tuned.
#pragma once

#include <polychrome/solver/options.hpp>

namespace polychrome {

inline constexpr const char* options_variable = "POLYCHROME_OPTIONS";

/// Sets what that variable holds: the text of set_options(), or the name of a JSON file.
void set_options_from_environment(Options& options);

}  // namespace polychrome
