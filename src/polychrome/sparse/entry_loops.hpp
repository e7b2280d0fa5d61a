// Loops over the entries of compressed rows that stay parallel when a few rows are very long.
#pragma once

#include <polychrome/graph/graph.hpp>

namespace polychrome {

using EntryRange = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>>;

/// The row that holds `entry`.
KOKKOS_INLINE_FUNCTION Index row_of_entry(const ConstArray<Offset>& offsets, Offset entry) {
  return count_below(offsets, entry + 1) - 1;
}

/// The array of value(k), for any number of entries.
template <class T, class Value>
static Array<T> tabulate_entries(const Execution& exec, const char* label, Offset count,
                                 const Value& value) {
  const auto table = allocate<T>(label, count);
  Kokkos::parallel_for(
      label, EntryRange(exec, 0, count), KOKKOS_LAMBDA(Offset k) { table(k) = value(k); });
  return table;
}

/// The array of source(indices(k)).
template <class T>
static Array<T> gather_entries(const Execution& exec, const char* label,
                               const Array<const T>& source, const ConstArray<Offset>& indices) {
  return tabulate_entries<T>(
      exec, label, static_cast<Offset>(indices.extent(0)),
      KOKKOS_LAMBDA(Offset k) { return source(indices(k)); });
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
