// A copy of a SplitMatrix's L and U in single precision.
#pragma once

#include <cmath>
#include <limits>

#include <polychrome/sparse/entry_loops.hpp>
#include <polychrome/sparse/sell/split_matrix.hpp>

namespace polychrome {

/// The power of two to divide the entries by, or zero if their range is too wide for any. The
/// largest is put far below overflow, and whatever could matter beside a pivot must not underflow.
template <class Scalar>
static double unit_for_rounding(const Execution& exec, const SplitMatrix<Scalar>& matrix) {
  using Limits = std::numeric_limits<float>;
  constexpr int largest_exponent = 64;
  const Scalar* const values = matrix.values.data();
  const Scalar* const pivots = matrix.diagonal.data();
  const Index* const rows = matrix.ordering.rows.data();
  const double largest = max_of(
      exec, "polychrome::rounding::largest", static_cast<Offset>(matrix.values.extent(0)), 0.0,
      KOKKOS_LAMBDA(Offset i) { return magnitude(values[i]); });
  if (largest == 0 || !std::isfinite(largest)) return 0;
  const double least_pivot = -max_of(
      exec, "polychrome::rounding::least_pivot", matrix.positions(), -largest,
      KOKKOS_LAMBDA(Index i) { return rows[i] == no_index ? -largest : -magnitude(pivots[i]); });
  const double unit = std::ldexp(1.0, std::ilogb(largest) - largest_exponent);
  // A row's sum is taken before it is multiplied by the unit, and x is about b over a pivot.
  constexpr double least_unit = 0x1p-800;
  const bool fits = unit >= least_unit && least_pivot / unit * Limits::epsilon() >= Limits::min();
  return fits ? unit : 0;
}

template <class Scalar, class Stored>
static void round_into(const Execution& exec, const Array<Scalar>& values, double unit,
                       Stored* rounded) {
  const Scalar* const given = values.data();
  const auto scale = static_cast<Real<Scalar>>(1 / unit);
  for_each<Offset>(
      exec, "polychrome::rounding::round", static_cast<Offset>(values.extent(0)),
      KOKKOS_LAMBDA(Offset i) { rounded[i] = scalar_cast<Stored>(given[i] * scale); });
}

}  // namespace polychrome
