// The pattern of a square matrix, seen as a graph with an edge from each row to its columns.
#pragma once

#include <polychrome/core/array.hpp>

namespace polychrome {

struct Graph {
  ConstArray<Offset> offsets;
  ConstArray<Index> columns;

  Index rows() const { return length(offsets) > 0 ? length(offsets) - 1 : 0; }

  /// Calls visit(column) for each entry of `row` that is off the diagonal.
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void for_each_neighbour(Index row, const Visit& visit) const {
    const Offset end = offsets(row + 1);
    for (Offset entry = offsets(row); entry < end; ++entry) {
      const Index column = columns(entry);
      if (column != row && column != no_index) visit(column);
    }
  }
};

/// Whether each edge appears as often in one direction as in the other.
bool is_symmetric(const Execution& exec, const Graph& graph);

/// The graph with every edge in both directions: the same arrays where that is so already.
/// Otherwise edges may repeat, and their order within a row is not fixed.
Graph undirected(const Execution& exec, const Graph& graph);

}  // namespace polychrome
