// CSR arrays as ILU0's elimination sees them.
#pragma once

#include <polychrome/primitives/trisolve/pattern.hpp>

namespace polychrome::primitives {

template <class Scalar>
struct CsrLayout {
  static constexpr bool is_strided = false;
  static constexpr bool has_repeats = false;
  static constexpr bool scales_lower = true;
  using Stored = StoredRow<Scalar, CsrRun>;

  const Index* columns;
  const Scalar* given;
  Scalar* values;
  const RowSpan* spans;
  FirstRow* zero_pivot;
  /// Negative for no boost.
  double threshold;
  Scalar boosted;

  KOKKOS_FORCEINLINE_FUNCTION CsrRun lower(Index row) const { return RowSpan{spans[row]}.lower(); }
  KOKKOS_FORCEINLINE_FUNCTION CsrRun upper(Index row) const { return RowSpan{spans[row]}.upper(); }
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal(Index row) const {
    const RowSpan span = spans[row];
    return span.has_diagonal() ? values[span.diagonal()] : Scalar{0};
  }
  KOKKOS_FORCEINLINE_FUNCTION Scalar pivot(Index row) const { return diagonal(row); }

  KOKKOS_FORCEINLINE_FUNCTION Scalar usable(const Stored& stored, Scalar /*diagonal*/,
                                            Scalar raw) const {
    if (!has_diagonal(stored)) return Scalar{0};
    return threshold >= 0 && magnitude(raw) <= threshold ? boosted : raw;
  }

  KOKKOS_FORCEINLINE_FUNCTION void record(Index row, const Stored& stored, Scalar diagonal,
                                          Scalar raw) const {
    if (!has_diagonal(stored)) return;
    const Scalar kept = values[stored.upper.first - 1] = usable(stored, diagonal, raw);
    if (kept == Scalar{0}) zero_pivot->note(row);
  }

  /// A row is handed over as it is stored, with two more places before U, so that a reader finds
  /// the pivot in the same cache line.
  static Offset handed_size(Offset rows, Offset entries) { return entries + 2 * (rows + 1); }
  KOKKOS_FORCEINLINE_FUNCTION Index handed_lower(Index row) const { return 2 * row; }
  KOKKOS_FORCEINLINE_FUNCTION Index handed_upper(Index row) const { return handed_lower(row + 1); }
  KOKKOS_FORCEINLINE_FUNCTION Offset handed_pivot(Index row, const CsrRun& upper_run) const {
    return upper_run.first + handed_lower(row);
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION bool has_diagonal(const Stored& stored) {
    return stored.upper.first != stored.lower.entry(stored.lower.size);
  }
};

}  // namespace polychrome::primitives
