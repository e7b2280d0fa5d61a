// Loops over a graph, and what is made of one.
#pragma once

#include <polychrome/core/graph.hpp>
#include <polychrome/parallel/row_loops.hpp>

namespace polychrome {

inline int subgroup_size_for(const Graph& graph) {
  return subgroup_size_for(graph.entries(), graph.rows());
}

/// Queues body(row, subgroup) for each row.
template <class Body>
void for_each_row(const Execution& exec, const char* label, const Graph& graph, const Body& body) {
  for_each_row(exec, label, graph.rows(), subgroup_size_for(graph), graph.lengths(), body);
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
