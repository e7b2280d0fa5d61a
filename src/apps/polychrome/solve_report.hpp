// `polychrome solve --report`.
#pragma once

#include <string>

#include "solve_record.hpp"
#include "system.hpp"

namespace polychrome::cli {

/// One HTML page, which has no scripts and loads nothing.
std::string solve_report(const SolveRecord& record, const System& system);

}  // namespace polychrome::cli
