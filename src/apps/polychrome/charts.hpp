// The report's drawings, as SVG whose size does not grow with the problem.
#pragma once

#include <string>

#include "solve_record.hpp"
#include "system.hpp"

namespace polychrome::cli {

/// The rows and columns that one cell of the pattern covers.
Index pattern_cell_size(Index rows);

/// The matrix in cells, which are the stronger the more entries they hold.
std::string pattern_svg(const System& system);

/// The residual by iteration, with the tolerance and the true residual at the end.
std::string convergence_svg(const SolveRecord& record);

}  // namespace polychrome::cli
