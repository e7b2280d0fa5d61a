// A square CSR pattern that has been checked, with each row's place of the diagonal.
#pragma once

#include <polychrome/backend/scratch.hpp>
#include <polychrome/parallel/first_row.hpp>
#include <polychrome/primitives/triangular.hpp>
#include <polychrome/sparse/ilu/stored_row.hpp>

namespace polychrome::primitives {

using CsrRun = EntryRun<false>;

/// A row's entries to the left of the diagonal and to its right, if its columns ascend.
struct alignas(16) RowSpan {
  /// 2 k, for the first entry k that is not left of the diagonal; plus 1 if k is on it.
  Offset middle;
  Index left;
  Index right;

  KOKKOS_FORCEINLINE_FUNCTION bool has_diagonal() const { return (middle & 1) != 0; }
  KOKKOS_FORCEINLINE_FUNCTION Offset diagonal() const { return middle >> 1; }
  KOKKOS_FORCEINLINE_FUNCTION CsrRun lower() const { return {diagonal() - left, left}; }
  KOKKOS_FORCEINLINE_FUNCTION CsrRun upper() const { return {(middle + 1) >> 1, right}; }
  KOKKOS_FORCEINLINE_FUNCTION CsrRun whole() const {
    return {diagonal() - left, left + right + (has_diagonal() ? 1 : 0)};
  }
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
  /// Its entries off the diagonal.
  Index longest_row;
  /// By Triangle.
  Index levels[2];
  Index ticket;

  KOKKOS_FORCEINLINE_FUNCTION bool is_bad() const {
    return bad_offsets.exists() || bad_column.exists();
  }
};

/// The steps of the rows that one row's entries refer to, the nearest first.
struct NeededSteps {
  const Index* nearest;
  Index size;
  /// 1 for the lower triangle and -1 for the upper.
  Index sign;
  Index first_row;

  KOKKOS_FORCEINLINE_FUNCTION Index at(Index k) const {
    return sign * (nearest[-sign * k] - first_row);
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

  KOKKOS_FORCEINLINE_FUNCTION FirstRow* zero_pivot(PivotOf work) const {
    return findings->zero_pivot + static_cast<int>(work);
  }

  /// Entries that include those of the triangle, and no others if the columns ascend.
  KOKKOS_FORCEINLINE_FUNCTION CsrRun run_of(Index row, Triangle triangle, bool is_sorted) const {
    const RowSpan span = spans[row];
    if (!is_sorted) return span.whole();
    return triangle == Triangle::lower ? span.lower() : span.upper();
  }

  /// A solve's *steps* take the rows of the lower triangle from the first, and those of the upper
  /// from the last.
  KOKKOS_FORCEINLINE_FUNCTION Index row_at(Index step, Triangle triangle) const {
    return base + (triangle == Triangle::lower ? step : rows - 1 - step);
  }

  KOKKOS_FORCEINLINE_FUNCTION NeededSteps needs_of(Index step, Triangle triangle,
                                                   bool is_sorted) const {
    const CsrRun run = run_of(row_at(step, triangle), triangle, is_sorted);
    const bool is_lower = triangle == Triangle::lower;
    return {columns + run.entry(is_lower && run.size > 0 ? run.size - 1 : 0), run.size,
            is_lower ? 1 : -1, row_at(0, triangle)};
  }

  /// Zero if it is not stored.
  template <class Scalar>
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal_of(Index row, const Scalar* values,
                                                 bool is_sorted) const {
    const RowSpan span = spans[row];
    if (is_sorted) return span.has_diagonal() ? values[span.diagonal()] : Scalar{0};
    const CsrRun run = span.whole();
    Scalar sum{0};
    for (Offset k = run.first; k < run.first + run.size; ++k) {
      if (columns[k] == row) sum += values[k];
    }
    return sum;
  }
};

class TriangularPattern {
 public:
  /// Queues the check, so that more of the analysis can follow it with no wait.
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
