// Checks of answers that rounding may change. Each error is held to the size of its own terms, so
// that a badly scaled or ill-conditioned matrix needs no allowance.
#pragma once

#include <polychrome/parallel/row_loops.hpp>

#include "operands.hpp"

namespace polychrome::bench {

/// Throws unless, for each e below `count`, the terms term(e, k) over the entries k of row
/// row_of(e) add up to target(e). An equation whose row is no_index is passed over.
template <class RowOf, class Term, class Target>
static void require_equations(const char* what, const Sparse& matrix, Index count,
                              const RowOf& row_of, const Term& term, const Target& target) {
  const Execution exec;
  const double tolerance = matrix.values.is_float() ? 2e-4 : 1e-12;
  constexpr double underflow = 1e-35;
  const auto offsets = matrix.offsets;
  const auto rows = tabulate<Index>(exec, "bench::equation_rows", count, row_of);
  const auto wrong = allocate_filled(exec, "bench::wrong", 1, no_index);
  for_each_row(
      exec, "bench::equations", count, subgroup_size_for(matrix.entries(), matrix.rows()),
      KOKKOS_LAMBDA(Index e) { return rows(e) < 0 ? 0 : offsets(rows(e) + 1) - offsets(rows(e)); },
      KOKKOS_LAMBDA(Index e, const Subgroup& subgroup) {
        const Index row = rows(e);
        if (row == no_index) return;
        double sum = 0;
        double size = 0;
        for (Index k = offsets(row) + subgroup.member(); k < offsets(row + 1);
             k += subgroup.size()) {
          const double value = term(e, k);
          sum += value;
          size += magnitude(value);
        }
        const double error = magnitude(subgroup.sum(sum) - target(e));
        size = subgroup.sum(size) + magnitude(target(e));
        if (!is_finite(error) || error > tolerance * size + underflow) wrong(0) = row;
      });
  const Index row = read_element(exec, wrong, 0);
  if (row != no_index) throw Error(message("WRONG ANSWER, ", what, " in row ", row));
}

/// Where a row stores a column, or no_index.
KOKKOS_INLINE_FUNCTION Index find_entry(const Sparse& matrix, Index row, Index column) {
  const Index first = matrix.offsets(row);
  const Index end = matrix.offsets(row + 1);
  const Index place = first + partition_point(end - first, [&](Index k) {
                        return matrix.indices(first + k) < column;
                      });
  return place < end && matrix.indices(place) == column ? place : no_index;
}

static inline bool stores_diagonal(const Sparse& matrix) {
  return no_index == find_first(
                         Execution(), "bench::diagonal", matrix.rows(),
                         KOKKOS_LAMBDA(Index row) { return find_entry(matrix, row, row) < 0; });
}

/// L U equals A wherever A has an entry. That costs a row for each entry, so a large matrix or a
/// long row has only a random sample checked.
static inline void require_factors(const Sparse& factors, const Values& original) {
  constexpr Index most_checked = tuning::on_gpu ? 1 << 22 : 1 << 17;
  constexpr double long_row = 256;
  const Index entries = factors.entries();
  const Index count = std::min(entries, most_checked);
  const auto checked = tabulate<Index>(
      Execution(), "bench::sample", count, KOKKOS_LAMBDA(Index e) {
        if (count == entries) return e;
        return static_cast<Index>((e + uniform_random(2, e)) * (entries - 1) / count);
      });
  const auto rows = tabulate<Index>(
      Execution(), "bench::sample_rows", count, KOKKOS_LAMBDA(Index e) {
        const Index row = count_below(factors.offsets, checked(e) + 1) - 1;
        const Index row_length = factors.offsets(row + 1) - factors.offsets(row);
        return uniform_random(3, e) * row_length < long_row ? row : no_index;
      });
  require_equations(
      "L U", factors, count, rows,
      KOKKOS_LAMBDA(Index e, Index k) {
        const Index middle = factors.indices(k);
        const Index column = factors.indices(checked(e));
        if (middle > rows(e) || middle > column) return 0.0;
        const Index in_u = find_entry(factors, middle, column);
        if (in_u == no_index) return 0.0;
        return (middle == rows(e) ? 1 : factors.values(k)) * factors.values(in_u);
      },
      KOKKOS_LAMBDA(Index e) { return original(checked(e)); });
}

enum class Part { whole, unit_lower, upper };

/// That part of the matrix, times x, is y.
static inline void require_product(const Sparse& matrix, Part part, const Values& x,
                                   const Values& y) {
  require_equations(
      "product", matrix, matrix.rows(), KOKKOS_LAMBDA(Index row) { return row; },
      KOKKOS_LAMBDA(Index row, Index k) {
        const Index column = matrix.indices(k);
        if (part == Part::unit_lower && column >= row) return column == row ? x(row) : 0.0;
        if (part == Part::upper && column < row) return 0.0;
        return matrix.values(k) * x(column);
      },
      y);
}

/// The entries of L, without its diagonal.
static inline Index count_lower(const Sparse& matrix) {
  return sum_of<Index>(
      Execution(), "bench::count_lower", matrix.rows(),
      KOKKOS_LAMBDA(Index row) { return find_entry(matrix, row, row) - matrix.offsets(row); });
}

}  // namespace polychrome::bench
