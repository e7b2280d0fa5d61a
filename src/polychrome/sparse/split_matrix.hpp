// A reordered matrix, split into L, D and U and stored in sliced-ELL.
#pragma once

#include <polychrome/sparse/csr.hpp>
#include <polychrome/sparse/entry_ranks.hpp>

namespace polychrome {

/// L or U. Rows are stored in slices of tuning::slice_width: the first entry of each row of the
/// slice, then the second, and so on. Short rows are padded in front with zeros whose column is one
/// past the last, where vectors keep a zero. So padding needs no test, and cannot carry a NaN into
/// another row.
///
/// A wide slice holds only its first row, with the entries side by side. Its offset is odd.
struct Triangle {
  /// Into the arrays of the SplitMatrix.
  Array<Offset> slice_offsets;
  /// Each row's entries that are not padding.
  Array<Index> lengths;
};

/// Where one row's entries lie in the arrays.
struct RowPlace {
  KOKKOS_FORCEINLINE_FUNCTION RowPlace(const Offset* slice_offsets, Index position) {
    const auto row = static_cast<std::uint32_t>(position);
    const Offset begin = slice_offsets[row / tuning::slice_width];
    const Offset end = slice_offsets[row / tuning::slice_width + 1];
    is_wide = (begin & 1) != 0;
    first = (begin & ~Offset{1}) + row % tuning::slice_width;
    slice_entries = (end & ~Offset{1}) - (begin & ~Offset{1});
  }

  KOKKOS_FORCEINLINE_FUNCTION int stride() const { return is_wide ? 1 : tuning::slice_width; }
  /// For entries and padding.
  KOKKOS_FORCEINLINE_FUNCTION Offset room() const {
    return is_wide ? slice_entries : slice_entries / tuning::slice_width;
  }
  /// Of entry k, in a row of `size`. The padding has negative k.
  KOKKOS_FORCEINLINE_FUNCTION Offset entry(Offset k, Index size) const {
    return first + (room() - size + k) * stride();
  }

  Offset first;
  Offset slice_entries;
  bool is_wide;
};

/// A square matrix by position. A position that holds no row has a row of the identity.
template <class Scalar>
struct SplitMatrix {
  Triangle lower;
  Triangle upper;
  Array<Index> columns;
  Array<Scalar> values;
  Array<Scalar> diagonal;
  Ordering ordering;
  EntryRanks ranks;

  Index positions() const { return length(diagonal); }
  std::size_t bytes() const {
    return bytes_of(lower.slice_offsets, lower.lengths, upper.slice_offsets, upper.lengths, columns,
                    values, diagonal, ordering.positions, ordering.rows, ranks.of_short_rows,
                    ranks.of_long_rows);
  }
};

/// The entries that are not padding. Waits for the result.
Offset count_entries(const Execution& exec, const Triangle& triangle);

/// `ordering` must have been made from this matrix's graph.
template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering);

/// Writes the entries of `matrix`, which has the pattern that `split` was made from.
template <class Scalar>
void refill(const Execution& exec, const Csr<Scalar>& matrix, const SplitMatrix<Scalar>& split);

}  // namespace polychrome
