// A row of an incomplete factorisation where it is stored. Its entries off the diagonal are
// numbered by ascending column.
#pragma once

#include <polychrome/core/index.hpp>
#include <polychrome/core/scalar.hpp>

namespace polychrome {

/// Where a row's part of L or U lies in the arrays, by ascending column.
template <bool strided>
struct EntryRun {
  Offset first = 0;
  Index size = 0;
  int stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION Offset entry(Index k) const {
    return first + (strided ? Offset{k} * stride : k);
  }
};

template <class Scalar, class Run>
struct StoredRow {
  const Index* columns;
  Scalar* values;
  Run lower;
  Run upper;

  KOKKOS_FORCEINLINE_FUNCTION Offset entry(Index k) const {
    return k < lower.size ? lower.entry(k) : upper.entry(k - lower.size);
  }
  KOKKOS_FORCEINLINE_FUNCTION Index size() const { return lower.size + upper.size; }
  KOKKOS_FORCEINLINE_FUNCTION Index column(Index k) const { return columns[entry(k)]; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar& value(Index k) const { return values[entry(k)]; }

  /// Entry k of `given`, which has this row's layout. The first of a column's repeats carries
  /// their sum.
  template <bool has_repeats>
  KOKKOS_FORCEINLINE_FUNCTION Scalar value_in(const Scalar* given, Index k) const {
    Scalar sum = given[entry(k)];
    if constexpr (has_repeats) {
      const Index own = column(k);
      if (k > 0 && column(k - 1) == own) return Scalar{0};
      for (Index j = k + 1; j < size() && column(j) == own; ++j) sum += given[entry(j)];
    }
    return sum;
  }
};

/// A row of U that is far longer than the `rest` of the open row is searched, and not walked.
KOKKOS_FORCEINLINE_FUNCTION bool is_searched(Index other_size, Index rest) {
  return other_size / 8 > rest + 2;
}

}  // namespace polychrome
