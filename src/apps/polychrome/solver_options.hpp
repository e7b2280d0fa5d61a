// The solver's options, from a JSON file and from flags.
#pragma once

#include <polychrome/solver/options.hpp>

#include "command_line.hpp"

namespace polychrome::cli {

/// Throws for an unknown name or a bad value.
Options read_options(const SolveRequest& request);

}  // namespace polychrome::cli
