// The product R A P of three sparse matrices on one rank, row by row, with no matrix in between.
#pragma once

#include <polychrome/sparse/csr.hpp>

namespace polychrome {

/// Neighbouring elements of EvenRows, which one instruction loads.
template <class T>
struct alignas(16) EvenRun {
  static constexpr int size = 4;
  T items[size];
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION EvenRun<T> load_run(const T* first) {
  return *reinterpret_cast<const EvenRun<T>*>(first);
}

/// Rows of one length, which is a whole number of runs, with fewer than 2^31 places in all. A short
/// row repeats its first column with zeros. An empty one has no_index, and zeros.
template <class Value>
struct EvenRows {
  int width = 0;
  Array<Index> columns = {};
  Array<Value> values = {};
  /// A bound on the magnitudes of the values.
  double largest = 1;
};

template <class Scalar>
struct TripleProduct {
  Csr<Single<Scalar>> left;
  /// No column is no_index.
  Csr<Scalar> middle;
  Index middle_columns;
  /// With no width, it is the identity.
  EvenRows<Single<Scalar>> right = {};
  Index right_columns = 0;

  /// The same factors always give the same arrays, and the pattern does not depend on the middle
  /// one's values. Columns do not repeat. On a GPU each term is rounded to 2^-62 of a bound on its
  /// row, so an entry that is far smaller than the others in its row has fewer digits.
  Csr<Scalar> compute(const Execution& exec) const;
};

}  // namespace polychrome
