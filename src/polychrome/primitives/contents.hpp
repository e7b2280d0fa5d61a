// Names what is wrong inside a pattern's arrays.
#pragma once

#include <polychrome/core/error.hpp>
#include <polychrome/parallel/loops.hpp>
#include <polychrome/primitives/arrays.hpp>

namespace polychrome::primitives {

/// Throws an Error for the first bad offset or, failing that, index. Waits for the device.
static inline void check_contents(const Execution& exec, const CsrPattern& pattern) {
  const ConstIndices offsets = pattern.row_offsets;
  const ConstIndices indices = pattern.column_indices;
  const Offset base = pattern.base;
  const Offset last_offset = indices.size() + base;
  const Offset last_index = pattern.columns - 1 + base;
  const Offset first = find_first(
      exec, "polychrome::check_contents", offsets.size() + indices.size(), KOKKOS_LAMBDA(Offset i) {
        if (i >= offsets.size()) {
          const Offset index = indices[i - offsets.size()];
          return index < base || index > last_index;
        }
        return (i == 0 ? offsets[i] != base : offsets[i] < offsets[i - 1]) ||
               (i == offsets.size() - 1 ? offsets[i] != last_offset : offsets[i] > last_offset);
      });
  if (first >= offsets.size()) {
    throw Error(message("column_indices[", first - offsets.size(), "] is outside ", base, " to ",
                        last_index, "."));
  }
  if (first != no_index) {
    throw Error(message("row_offsets[", first, "] is wrong: the offsets must rise from ", base,
                        " to ", last_offset, "."));
  }
}

}  // namespace polychrome::primitives
