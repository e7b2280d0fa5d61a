// Sliced-ELL for a matrix of any shape that is only multiplied. No matrix pads badly in it.
//
// Rows are sorted by length within a window. A long row is dealt out over several lanes of a slice,
// and a very long one is cut into pieces that each fill a slice. Where a slice's entries lie on
// diagonals, it stores one column for each diagonal instead of one for each entry. Other slices
// may have columns of 16 bits.
#pragma once

#include <polychrome/backend/tuning.hpp>
#include <polychrome/core/block.hpp>
#include <polychrome/sparse/csr.hpp>
#include <polychrome/sparse/sweep_settings.hpp>

namespace polychrome {

using LaneMask = std::conditional_t<(tuning::slice_width > 32), std::uint64_t, std::uint32_t>;

/// One step of a slice, in which each of `lanes` has the column first_column + lane.
struct alignas(2 * sizeof(LaneMask)) Diagonal {
  Index first_column;
  LaneMask lanes;
};

/// Where a slice's values and diagonals begin. Slices that have no diagonals have columns.
struct alignas(16) SliceStart {
  /// A multiple of the slice width, plus the base-2 logarithm of the lanes that share a row.
  Offset values_and_spread;
  Offset diagonals;

  KOKKOS_FORCEINLINE_FUNCTION Offset values() const { return values_and_spread & ~Offset{7}; }
  KOKKOS_FORCEINLINE_FUNCTION int spread() const { return static_cast<int>(values_and_spread & 7); }
  KOKKOS_FORCEINLINE_FUNCTION Offset columns() const {
    return values() - diagonals * tuning::slice_width;
  }
};

/// How the rows and columns of a CSR matrix map to the elements of vectors. Each array may be
/// empty, for the identity.
struct Placement {
  ConstArray<Index> row_elements = {};
  ConstArray<Index> column_elements = {};
  /// The order in which to store the rows.
  ConstArray<Index> visit_order = {};
};

/// The target of the lane that leaves its sum in piece_sums(piece), and the reverse.
KOKKOS_FORCEINLINE_FUNCTION Index piece_target(Index piece) {
  return no_index - 1 - piece;
}

struct SellPattern {
  Index rows = 0;
  /// The values, with their padding.
  Offset places = 0;
  /// A multiple of the slice width.
  Index lanes = 0;
  Array<SliceStart> starts;
  /// Padding has no_index.
  Array<Index> columns;
  /// For each slice, whether 16-bit codes have replaced the start of its columns. Empty if none
  /// have.
  Array<std::uint8_t> is_compressed;
  /// The columns that are therefore not read.
  Offset spared_columns = 0;
  Array<Diagonal> diagonals;
  /// For each lane, the element of y that its sum belongs to, or no_index, or a piece_target().
  /// Then the element for each row that was cut. Empty if lane i is row i and element i.
  Array<Index> targets;
  /// The first piece of each row that was cut, followed by the number of pieces.
  Array<Offset> piece_offsets;
  Array<Index> row_of_piece;
  /// How many pieces of each have ended, for each column of a Block. Zero between products.
  Array<Index> arrivals;
  /// Each lane's first CSR entry, and how many it has.
  Array<Offset> first_entries;
  Array<Index> entry_counts;

  Index cut_rows() const { return length(piece_offsets) > 0 ? length(piece_offsets) - 1 : 0; }
};

template <class Scalar>
struct SellMatrix {
  SellPattern pattern;
  Array<Scalar> values;
  Array<Scalar> piece_sums;

  /// The bytes that a product reads.
  double entry_bytes() const {
    return static_cast<double>(bytes_of(pattern.columns, pattern.diagonals, values) -
                               pattern.spared_columns * sizeof(Index));
  }
  std::size_t bytes() const {
    return bytes_of(pattern.starts, pattern.columns, pattern.is_compressed, pattern.diagonals,
                    pattern.targets, pattern.first_entries, pattern.entry_counts, values);
  }
};

/// No column of `matrix` is no_index.
template <class Scalar>
SellMatrix<Scalar> to_sell(const Execution& exec, const Csr<Scalar>& matrix,
                           const Placement& placement,
                           ColumnStorage storage = ColumnStorage::listed);

/// The same, for values on the pattern that `pattern` was made from, which the result shares.
template <class Scalar>
SellMatrix<Scalar> pack_values(const Execution& exec, const SellPattern& pattern,
                               const ConstArray<Scalar>& values);

/// Writes new values, for the pattern that `packed` was made from.
template <class Scalar>
void refill(const Execution& exec, const ConstArray<Scalar>& values,
            const SellMatrix<Scalar>& packed);

}  // namespace polychrome
