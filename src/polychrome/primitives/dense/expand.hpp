// Sparse to dense. Both kernels share out elements, and not lines, so the shape does not matter.
#pragma once

#include <polychrome/primitives/dense/lines.hpp>
#include <polychrome/primitives/flaws.hpp>

namespace polychrome::primitives::expand {

/// One thread for each word's worth of elements.
template <class Scalar>
struct Clear {
  DenseLines lines;
  Scalar* dense;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    Stretch(lines, thread).walk(0, word_bits, [&](int /*step*/, Offset address) {
      dense[address] = Scalar{};
    });
  }
};

/// Whatever the offsets and indices hold, it writes only inside the matrix.
template <class Scalar>
struct PlaceEntries {
  static constexpr int share = tuning::on_gpu ? 4 : 512;

  DenseLines lines;
  ConstIndices offsets;
  ConstIndices indices;
  const Scalar* values;
  int base;
  Scalar* dense;
  Flaws flaws;

  /// The last line from `low` to `high` that starts no later than the entry, or else `low`.
  KOKKOS_FORCEINLINE_FUNCTION Index line_of(Offset entry, Index low, Index high) const {
    return low + partition_point(high - low,
                                 [&](Index k) { return offsets[low + k + 1] <= entry + base; });
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    const Subgroup warp = Subgroup::warp();
    const Offset first = Offset{thread - warp.member()} * share;
    // The arrays may have room to spare, as dense_to_sparse() leaves them.
    const Offset used = RowSpans{offsets, indices.size(), base}.start(lines.count);
    flaws.check_rows({offsets, used, base}, lines.count, thread);
    if (first >= indices.size()) return;
    const Offset end = smaller(first + share * warp.size(), indices.size());
    // Two members search side by side for the warp's first and last lines.
    const Index found = line_of(warp.leads() ? first : end - 1, 0, lines.count - 1);
    Index line = warp.value_of(found, 0);
    const Index last_line = tuning::on_gpu ? warp.value_of(found, 1) : lines.count - 1;
    for (Offset entry = first + warp.member(); entry < end; entry += warp.size()) {
      const Offset index = indices[entry];
      const Scalar value = values[entry];
      if (offsets[line + 1] <= entry + base) line = line_of(entry, line, last_line);
      const bool is_in_line = offsets[line] <= entry + base && entry + base < offsets[line + 1];
      if (is_in_line && flaws.check_index(index, base, lines.length, entry))
        dense[line * lines.line_stride + (index - base) * lines.position_stride] = value;
    }
  }
};

}  // namespace polychrome::primitives::expand
