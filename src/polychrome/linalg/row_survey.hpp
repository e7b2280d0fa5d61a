// What one pass over a square matrix tells of its rows: their sizes, their dominance, their sums.
#pragma once

#include <cstdint>

#include <polychrome/linalg/linear_operator.hpp>

namespace polychrome {

/// Each is a bit of RowSurvey::kinds.
enum RowKind : std::uint8_t {
  zero_diagonal,
  negative_diagonal,
  /// |diagonal| >= the sum of the other magnitudes.
  dominant,
  /// The same, with a thousandth of the row's largest entry to spare.
  strictly_dominant,
  /// The entries add up to zero, but for rounding.
  zero_sum,
  /// A zero_sum row with no entry left of its diagonal, and one with none to the right.
  zero_sum_first,
  zero_sum_last,
  empty_row,
  row_kind_count
};

KOKKOS_INLINE_FUNCTION bool has_kind(std::uint8_t kinds, int kind) {
  return (kinds >> kind & 1) != 0;
}

template <class Scalar>
struct RowSurvey {
  /// The row equilibration D: 1 over each row's largest magnitude. It is padded with ones to the
  /// length of an ordered vector in natural order.
  Array<Real<Scalar>> weights;
  Array<std::uint8_t> kinds;
  /// The rows of each kind, over all ranks.
  GlobalIndex counts[row_kind_count] = {};
  /// About the factor by which the rows' sizes differ: the root mean square of the weights, times
  /// that of their reciprocals.
  double spread = 1;

  /// Whether the plain norm overlooks some of the rows. A NaN comes of sizes that are far from 1.
  bool is_badly_scaled() const { return !(spread <= (sizeof(Real<Scalar>) < 8 ? 30 : 1e3)); }
};

/// Collective.
template <class Scalar>
RowSurvey<Scalar> survey_rows(const Matrix<Scalar>& matrix);

/// Collective. The weights alone, roughly, from three products with random vectors. `product` has
/// its rows in natural order.
template <class Scalar>
RowSurvey<Scalar> survey_rows(const LinearOperator<Scalar>& product);

/// Collective. Whether over one row in a thousand has an entry that is under `share` of its
/// largest, yet more than rounding, and is not strictly dominant. Such links can leave a part
/// nearly adrift.
template <class Scalar>
bool has_weak_links(const Matrix<Scalar>& matrix, const RowSurvey<Scalar>& survey, double share);

}  // namespace polychrome
