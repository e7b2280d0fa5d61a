// expand_rows() as a step of other primitives, which report under their own names.
#pragma once

#include <polychrome/primitives/flaws.hpp>

namespace polychrome::primitives {

/// The sizes have been checked.
void queue_expansion(const Execution& exec, Offset rows, const ConstIndices& row_offsets,
                     const Indices& row_indices, int base, const Flaws& flaws);

}  // namespace polychrome::primitives
