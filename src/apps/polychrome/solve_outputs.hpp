// The end of a solve: its verdict, and the files that were asked for.
#pragma once

#include "command_line.hpp"
#include "console.hpp"
#include "system.hpp"

namespace polychrome::cli {

/// Tries every file before it throws for those that could not be written. In single precision, it
/// first puts the residual and the verdict of the unrounded system in the record.
void finish_solve(const SolveRequest& request, System& system, SolveRecord& record,
                  Console& console, const Stopwatch& since_start);

}  // namespace polychrome::cli
