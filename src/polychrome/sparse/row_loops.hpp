// Loops over the entries of compressed rows that stay parallel when a few rows are very long.
#pragma once

#include <polychrome/core/parallel.hpp>

namespace polychrome {

using EntryRange = Kokkos::RangePolicy<Execution, Kokkos::IndexType<Offset>>;

/// The row that holds `entry`.
KOKKOS_INLINE_FUNCTION Index row_of_entry(const ConstArray<Offset>& offsets, Offset entry) {
  return count_below(offsets, entry + 1) - 1;
}

/// The array of value(k), for any number of entries.
template <class T, class Value>
Array<T> tabulate_entries(const Execution& exec, const char* label, Offset count,
                          const Value& value) {
  const auto table = allocate<T>(label, count);
  Kokkos::parallel_for(
      label, EntryRange(exec, 0, count), KOKKOS_LAMBDA(Offset k) { table(k) = value(k); });
  return table;
}

/// The array of source(indices(k)).
template <class T>
Array<T> gather_entries(const Execution& exec, const char* label, const Array<const T>& source,
                        const ConstArray<Offset>& indices) {
  return tabulate_entries<T>(
      exec, label, static_cast<Offset>(indices.extent(0)),
      KOKKOS_LAMBDA(Offset k) { return source(indices(k)); });
}

/// A thread sums a short row, and its whole team a long one.
template <class T, class Term, class Store>
struct RowSums {
  using Teams = Kokkos::TeamPolicy<Execution>;
  static constexpr Index team_rows = 256;
  static constexpr Offset long_row = 512;

  ConstArray<Offset> offsets;
  Term term;
  Store store;

  KOKKOS_INLINE_FUNCTION void operator()(const typename Teams::member_type& team) const {
    const Index first = team.league_rank() * team_rows;
    const Index left = length(offsets) - 1 - first;
    const Index end = first + (left < team_rows ? left : team_rows);
    Index long_rows = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, first, end),
        [&](Index row, Index& count) {
          if (offsets(row + 1) - offsets(row) >= long_row) {
            ++count;
            return;
          }
          T sum{};
          for (Offset k = offsets(row); k < offsets(row + 1); ++k) sum += term(row, k);
          store(row, sum);
        },
        long_rows);
    for (Index row = first; long_rows > 0; ++row) {
      if (offsets(row + 1) - offsets(row) < long_row) continue;
      --long_rows;
      T sum{};
      Kokkos::parallel_reduce(
          Kokkos::TeamThreadRange(team, offsets(row), offsets(row + 1)),
          [&](Offset k, T& part) { part += term(row, k); }, sum);
      if (team.team_rank() == 0) store(row, sum);
    }
  }
};

/// Queues store(row, the sum of term(row, k) over the row's entries k) for each row.
template <class T, class Term, class Store>
void sum_rows(const Execution& exec, const char* label, const ConstArray<Offset>& offsets,
              const Term& term, const Store& store) {
  using Sums = RowSums<T, Term, Store>;
  if (length(offsets) < 2) return;
  const Index teams = divide_up(length(offsets) - 1, Sums::team_rows);
  Kokkos::parallel_for(label, typename Sums::Teams(exec, teams, Kokkos::AUTO),
                       Sums{offsets, term, store});
}

}  // namespace polychrome
