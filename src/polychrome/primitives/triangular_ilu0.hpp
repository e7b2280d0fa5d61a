// ILU0's elimination, in place on CSR arrays.
#pragma once

#include <polychrome/primitives/triangular_schedule.hpp>
#include <polychrome/sparse/elimination.hpp>

namespace polychrome::primitives {

template <class Scalar>
struct CsrLayout {
  static constexpr bool is_strided = false;
  static constexpr bool has_repeats = false;
  static constexpr bool scales_lower = true;

  const RowSpan* spans;
  Scalar* values;
  FirstRow* zero_pivot;
  /// Negative for no boost.
  double threshold;
  Scalar boosted;

  KOKKOS_FORCEINLINE_FUNCTION Run lower(Index row) const { return RowSpan{spans[row]}.lower(); }
  KOKKOS_FORCEINLINE_FUNCTION Run upper(Index row) const { return RowSpan{spans[row]}.upper(); }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal(Index row) const {
    const RowSpan span = spans[row];
    return span.has_diagonal() ? values[span.diagonal()] : Scalar{0};
  }

  KOKKOS_FORCEINLINE_FUNCTION Scalar settle(Index row, Scalar pivot) const {
    const RowSpan span = spans[row];
    if (!span.has_diagonal()) return Scalar{0};
    if (threshold >= 0 && magnitude(pivot) <= threshold) pivot = boosted;
    if (pivot == Scalar{0}) zero_pivot->note(row);
    values[span.diagonal()] = pivot;
    return pivot;
  }
};

template <class Scalar>
struct CsrElimination {
  Elimination<Scalar, CsrLayout<Scalar>> elimination;

  KOKKOS_FORCEINLINE_FUNCTION Offset length(const Task& task) const {
    return Offset{task.size} + elimination.layout.upper(task.row()).size;
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Task& task, const Crew& crew) const {
    elimination(task.row(), crew);
  }
};

}  // namespace polychrome::primitives
