// What one triangular solve on CSR arrays reads and writes.
#pragma once

#include <polychrome/primitives/trisolve/pattern.hpp>

namespace polychrome::primitives {

template <class Scalar>
struct Substitution {
  PatternRows rows;
  const Scalar* values;
  const Scalar* b;
  Scalar* x;
  Scalar alpha;
  Triangle triangle;
  bool is_unit;
  bool is_sorted;

  KOKKOS_FORCEINLINE_FUNCTION Scalar inverse_of(Scalar diagonal, Index row) const {
    if (diagonal == Scalar{0}) rows.zero_pivot(PivotOf::solve)->note(row);
    return Scalar{1} / diagonal;
  }
};

}  // namespace polychrome::primitives
