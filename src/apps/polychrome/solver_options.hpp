// The solver's options, from the environment, a JSON file and flags, each over the one before.
#pragma once

#include <polychrome/solver/options.hpp>

#include "command_line.hpp"

namespace polychrome::cli {

/// Throws for an unknown name or a bad value.
Options options_for(const SolveRequest& request);

}  // namespace polychrome::cli
