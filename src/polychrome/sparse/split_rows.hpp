// The rows of L and U as a kernel reads them.
#pragma once

#include <polychrome/sparse/row_products.hpp>
#include <polychrome/sparse/split_matrix.hpp>

namespace polychrome {

/// One work item's rows of L or U.
template <class Scalar>
struct SliceRows {
  ItemRows<Scalar, ListedColumns<false>> rows;
  Index first;
  bool is_wide;

  template <Source source = Source::complete>
  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(const Scalar* x) const {
    auto sums = rows.template times<source>(x);
    if (is_wide) sums.fold(first, tuning::lockstep_rows);
    return sums;
  }
};

/// L or U as a kernel holds it: three pointers, which cost nothing to copy at a launch.
template <class Scalar>
class Slices {
 public:
  Slices(const SplitMatrix<Scalar>& matrix, const Triangle& triangle)
      : offsets_(triangle.slice_offsets.data()),
        columns_(matrix.columns.data()),
        values_(matrix.values.data()) {}

  /// The rows of the work item that begins at row `first`. The first lanes of a wide slice, which
  /// advance in step, share its one row.
  KOKKOS_FORCEINLINE_FUNCTION SliceRows<Scalar> rows_from(Index first) const {
    const RowPlace place(offsets_, first);
    const int stride = place.is_wide ? tuning::lockstep_rows : tuning::slice_width;
    const bool is_idle = stride < tuning::slice_width && first % tuning::slice_width >= stride;
    const auto width = static_cast<Index>(static_cast<std::uint64_t>(place.slice_entries) / stride);
    return {{{columns_ + place.first}, values_ + place.first, is_idle ? 0 : width, stride},
            first,
            place.is_wide};
  }

 private:
  const Offset* offsets_;
  const Index* columns_;
  const Scalar* values_;
};

/// The product of a work item's rows of L + D + U with a vector.
template <class Scalar>
class WholeRows {
 public:
  explicit WholeRows(const SplitMatrix<Scalar>& matrix)
      : lower_(matrix, matrix.lower),
        upper_(matrix, matrix.upper),
        diagonal_(matrix.diagonal.data()) {}

  KOKKOS_FORCEINLINE_FUNCTION ItemValues<Scalar> times(Index first, const Scalar* x) const {
    const auto lower_rows = lower_.rows_from(first);
    const auto upper_rows = upper_.rows_from(first);
    const auto pivots = ItemValues<Scalar>::load(diagonal_ + first);
    auto sums = ItemValues<Scalar>::load(x + first);
    const auto below = lower_rows.times(x);
    const auto above = upper_rows.times(x);
    for (int lane = 0; lane < tuning::rows_per_item; ++lane) {
      sums[lane] = below[lane] + above[lane] + pivots[lane] * sums[lane];
    }
    return sums;
  }

 private:
  Slices<Scalar> lower_;
  Slices<Scalar> upper_;
  const Scalar* diagonal_;
};

}  // namespace polychrome
