// How the ranks are arranged.
#pragma once

#include "parameters.hpp"

namespace hpcg {

/// The arrangement that the reference implementation chooses for this many ranks.
Triple default_process_grid(int ranks);

/// Throws if the parameters do not describe a grid of `ranks` ranks.
Grid make_grid(const Parameters& parameters, int ranks);

/// HPCG's rule for boxes and for process grids: no side is more than 8 times another.
bool has_allowed_shape(const Triple& size);

/// Why a run on this process grid cannot be official, or nothing.
std::string process_grid_objection(const Triple& ranks);

/// Such as "64x64x32".
std::string to_text(const Triple& size);

}  // namespace hpcg
