// Loops over the entries of compressed rows that stay parallel when a few rows are very long.
#pragma once

#include <polychrome/graph/graph.hpp>

namespace polychrome {

/// The row that holds `entry`.
KOKKOS_INLINE_FUNCTION Index row_of_entry(const ConstArray<Offset>& offsets, Offset entry) {
  return count_below(offsets, entry + 1) - 1;
}

/// Queues store(row, the sum of term(row, k) over the row's entries k) for each row.
template <class T, class Term, class Store>
static void sum_rows(const Execution& exec, const char* label, const Graph& graph, const Term& term,
                     const Store& store) {
  for_each_row(
      exec, label, graph, KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        T sum{};
        graph.for_each_entry(row, subgroup, [&](Offset k) { sum += term(row, k); });
        sum = subgroup.sum(sum);
        if (subgroup.leads()) store(row, sum);
      });
}

}  // namespace polychrome
