// A reordered matrix, split into L, D and U and stored in sliced-ELL.
#pragma once

#include <memory>

#include <polychrome/sparse/csr.hpp>
#include <polychrome/sparse/sell/entry_ranks.hpp>
#include <polychrome/sparse/sweep_settings.hpp>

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

/// A shorter form of the columns. A run is a sequence of rows in a slice, in each of which every
/// column is one more than in the row before. Only its first row's are kept, one run after another.
/// A row with padding is a run of its own. A slice with many runs may be compressed instead.
struct NarrowColumns {
  /// No runs begin so, since the first row always begins one.
  static constexpr std::uint64_t compressed = 2;

  /// For each slice of L and then of U: a bit for each row that begins a run, or `compressed`, or
  /// zero if its columns are read from the list.
  Array<std::uint64_t> starts;
  Array<Offset> offsets;
  Array<Index> columns;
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
  SweepSettings settings;
  /// Empty if all slices are read from the list.
  NarrowColumns narrow = {};
  /// Holds the values and the diagonal if they are compressible.
  std::shared_ptr<void> compressible_memory = nullptr;

  Index positions() const { return length(diagonal); }
  std::size_t bytes() const {
    return bytes_of(lower.slice_offsets, lower.lengths, upper.slice_offsets, upper.lengths, columns,
                    values, diagonal, ordering.positions, ordering.rows, ranks.of_short_rows,
                    ranks.of_long_rows, narrow.starts, narrow.offsets, narrow.columns);
  }
};

/// The entries that are not padding. Waits for the result.
Offset count_entries(const Execution& exec, const Triangle& triangle);

/// The bytes that say where those entries are, as kernels read them. Waits for the result.
Offset column_bytes(const Execution& exec, const Triangle& triangle, Index first_slice,
                    const NarrowColumns& narrow);

/// `ordering` must have been made from this matrix's graph.
template <class Scalar>
SplitMatrix<Scalar> split_matrix(const Execution& exec, const Csr<Scalar>& matrix,
                                 const Ordering& ordering, const SweepSettings& settings = {});

/// Writes the entries of `matrix`, which has the pattern that `split` was made from.
template <class Scalar>
void refill(const Execution& exec, const Csr<Scalar>& matrix, const SplitMatrix<Scalar>& split);

}  // namespace polychrome
