// Sliced-ELL storage, and the split of a reordered matrix into L, D and U.
#pragma once

#include <vector>

#include <polychrome/graph/ordering.hpp>
#include <polychrome/sparse/csr.hpp>

namespace polychrome {

/// Rows are stored in slices of tuning::slice_width: the first entry of each row of the slice, then
/// the second, and so on. Short rows are padded with zeros whose column is one past the last, where
/// vectors keep a zero. So padding needs no test, and cannot carry a NaN into another row.
template <class Scalar>
struct SlicedEll {
  Array<Offset> slice_offsets;
  Array<Index> columns;
  Array<Scalar> values;
  /// Entries that are not padding.
  Offset entries = 0;

  Index padded_rows() const { return (length(slice_offsets) - 1) * tuning::slice_width; }
  std::size_t bytes() const { return bytes_of(slice_offsets, columns, values); }
  /// The bytes that a product must read.
  double entry_bytes() const {
    return static_cast<double>(entries) * (sizeof(Index) + sizeof(Scalar));
  }
};

/// The rows of `matrix` in their given order.
template <class Scalar>
SlicedEll<Scalar> to_sliced_ell(const Execution& exec, const Csr<Scalar>& matrix,
                                Index column_count);

/// A square matrix by position. A position that holds no row has a row of the identity.
template <class Scalar>
struct SplitMatrix {
  SlicedEll<Scalar> lower;
  Array<Scalar> diagonal;
  SlicedEll<Scalar> upper;
  std::vector<Index> group_starts;

  Index positions() const { return length(diagonal); }
  std::size_t bytes() const { return lower.bytes() + bytes_of(diagonal) + upper.bytes(); }
};

/// `ordering` must have been made from this matrix's graph.
template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering);

}  // namespace polychrome
