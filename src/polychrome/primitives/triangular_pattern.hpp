// A square CSR pattern that has been checked, with each row's place of the diagonal.
#pragma once

#include <polychrome/core/scratch.hpp>
#include <polychrome/primitives/triangular.hpp>
#include <polychrome/sparse/open_row.hpp>

namespace polychrome::primitives {

using Run = EntryRun<false>;

/// A row's entries to the left of the diagonal and to its right, if its columns ascend.
struct alignas(16) RowSpan {
  /// Twice the entry after those on the left, plus one if that is the diagonal.
  Offset middle;
  Index left;
  Index right;

  KOKKOS_FORCEINLINE_FUNCTION bool has_diagonal() const { return (middle & 1) != 0; }
  KOKKOS_FORCEINLINE_FUNCTION Offset diagonal() const { return middle >> 1; }
  KOKKOS_FORCEINLINE_FUNCTION Run lower() const { return {diagonal() - left, left}; }
  KOKKOS_FORCEINLINE_FUNCTION Run upper() const { return {(middle + 1) >> 1, right}; }
  KOKKOS_FORCEINLINE_FUNCTION Run whole() const {
    return {diagonal() - left, left + right + (has_diagonal() ? 1 : 0)};
  }
};

/// The first row of some kind. It is kept as its distance from the end, so zeroed memory has none.
struct FirstRow {
  Index from_end;

  KOKKOS_FORCEINLINE_FUNCTION void note(Index row) {
    const Index distance = last - row;
    if (*static_cast<volatile Index*>(&from_end) < distance)
      Kokkos::atomic_fetch_max(&from_end, distance);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool exists() const { return from_end > 0; }
  KOKKOS_FORCEINLINE_FUNCTION Index row() const { return exists() ? last - from_end : no_index; }

  static constexpr Index last = 0x7fffffff;
};

/// What the kernels find out. It starts as zeros.
struct Findings {
  FirstRow bad_offsets;
  FirstRow bad_column;
  /// Its columns do not ascend, or they repeat.
  FirstRow unsorted;
  FirstRow no_diagonal;
  /// By PivotOf.
  FirstRow zero_pivot[2];
  /// By Triangle.
  Index levels[2];
  Index ticket;

  KOKKOS_FORCEINLINE_FUNCTION bool is_bad() const {
    return bad_offsets.exists() || bad_column.exists();
  }
};

/// The pattern as a kernel holds it. Rows go by the numbers that the columns give them, so from
/// `base`.
struct PatternRows {
  const Index* columns;
  const RowSpan* spans;
  Findings* findings;
  Index rows;
  Index base;

  /// Entries that include those of the triangle, and no others if the columns ascend.
  KOKKOS_FORCEINLINE_FUNCTION Run run_of(Index row, Triangle triangle, bool is_sorted) const {
    const RowSpan span = spans[row];
    if (!is_sorted) return span.whole();
    return triangle == Triangle::lower ? span.lower() : span.upper();
  }

  /// A solve takes the rows of the lower triangle from the first, and the others from the last.
  KOKKOS_FORCEINLINE_FUNCTION Index row_at(Index step, Triangle triangle) const {
    return base + (triangle == Triangle::lower ? step : rows - 1 - step);
  }
};

class TriangularPattern {
 public:
  /// Queues the check, so that a schedule's first kernels can follow it with no wait.
  TriangularPattern(const Execution& exec, const CsrPattern& given);

  /// Waits for the kernels' findings, and throws if the pattern is wrong.
  void collect();

  const Execution& exec() const { return exec_; }
  const PatternRows& rows() const { return rows_; }
  Offset entries() const { return given_.entries(); }
  /// As of the last collect().
  const Findings& findings() const { return findings_; }
  bool is_sorted() const { return !findings_.unsorted.exists(); }

 private:
  Execution exec_;
  CsrPattern given_;
  /// The findings, and then the spans.
  Scratch<RowSpan> spans_;
  /// A copy of 64-bit columns.
  Scratch<Index> narrow_columns_;
  PatternRows rows_{};
  Findings findings_{};
};

}  // namespace polychrome::primitives
