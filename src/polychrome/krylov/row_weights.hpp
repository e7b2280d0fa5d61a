// The row equilibration D under which a Krylov method judges its residual.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

template <class Scalar>
struct RowWeights {
  /// D's diagonal as an ordered vector that is positive between the rows too. Empty for D = I.
  ConstArray<Real<Scalar>> values;
  /// Whether to iterate on D A x = D b. Otherwise only the verdict heeds D, which costs nothing,
  /// but a method's inner products overlook rows that are far smaller than others.
  bool equilibrates = false;
};

}  // namespace polychrome
