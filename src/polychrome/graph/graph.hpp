// The pattern of a square matrix, seen as a graph with an edge from each row to its columns.
#pragma once

#include <polychrome/parallel/row_loops.hpp>

namespace polychrome {

/// An entry whose column is no_index is no edge.
struct Graph {
  ConstArray<Offset> offsets;
  ConstArray<Index> columns;

  Index rows() const { return length(offsets) > 0 ? length(offsets) - 1 : 0; }
  Offset entries() const { return static_cast<Offset>(columns.extent(0)); }
  RowLengths lengths() const { return {offsets.data()}; }
  int subgroup_size() const { return subgroup_size_for(entries(), rows()); }

  /// Calls visit(entry) for this member's share of the entries of `row`.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_entry(Index row, const Subgroup& subgroup,
                                                  const Visit& visit) const {
    const Offset end = offsets(row + 1);
    for (Offset entry = offsets(row) + subgroup.member(); entry < end; entry += subgroup.size()) {
      visit(entry);
    }
  }

  /// Calls visit(column) for those of them that are off the diagonal.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(Index row, const Subgroup& subgroup,
                                                      const Visit& visit) const {
    for_each_entry(row, subgroup, [&](Offset entry) {
      const Index column = columns(entry);
      if (column != row && column != no_index) visit(column);
    });
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_neighbour(Index row, const Visit& visit) const {
    for_each_neighbour(row, Subgroup(1), visit);
  }
};

/// Queues body(row, subgroup) for each row.
template <class Body>
void for_each_row(const Execution& exec, const char* label, const Graph& graph, const Body& body) {
  for_each_row(exec, label, graph.rows(), graph.subgroup_size(), graph.lengths(), body);
}

/// The offsets of the rows that are left when only entries with keep(row, column) stay.
template <class Keep>
static Array<Offset> kept_offsets(const Execution& exec, const Graph& graph, const Keep& keep) {
  const auto counts = allocate<Index>("polychrome::graph::kept_counts", graph.rows());
  for_each_row(
      exec, "polychrome::graph::count_kept", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Index count = 0;
        graph.for_each_entry(
            row, subgroup, [&](Offset entry) { count += keep(row, graph.columns(entry)) ? 1 : 0; });
        count = subgroup.sum(count);
        if (subgroup.leads()) counts(row) = count;
      });
  return offsets_of<Offset>(exec, "polychrome::graph::kept_offsets", graph.rows(), counts);
}

/// The elements of `data`, one for each entry, that belong to those rows.
template <class T, class Keep>
static Array<T> kept_entries(const Execution& exec, const Graph& graph, const Keep& keep,
                             const ConstArray<Offset>& kept, const ConstArray<T>& data) {
  const auto result =
      allocate<T>("polychrome::graph::kept_entries", read_element(exec, kept, graph.rows()));
  for_each_row(
      exec, "polychrome::graph::move_kept", graph,
      KOKKOS_LAMBDA(Index row, const Subgroup& subgroup) {
        Offset next = kept(row);
        const Offset end = graph.offsets(row + 1);
        for (Offset first = graph.offsets(row); first < end; first += subgroup.size()) {
          const Offset entry = first + subgroup.member();
          const bool stays = entry < end && keep(row, graph.columns(entry));
          const std::uint64_t staying = subgroup.votes(stays);
          if (stays) result(next + subgroup.count_before(staying)) = data(entry);
          next += count_bits(staying);
        }
      });
  return result;
}

Offset longest_row(const Execution& exec, const Graph& graph);

/// Whether each edge appears as often in one direction as in the other.
bool is_symmetric(const Execution& exec, const Graph& graph);

/// The graph with every edge in both directions: the same arrays where that is so already.
/// Otherwise edges may repeat, and their order within a row is not fixed.
Graph undirected(const Execution& exec, const Graph& graph);

}  // namespace polychrome
