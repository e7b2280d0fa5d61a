// The pattern of one rank's transposed matrix, and where each of its entries came from.
#pragma once

#include <limits>

#include <polychrome/core/error.hpp>
#include <polychrome/core/parallel.hpp>
#include <polychrome/core/sort.hpp>
#include <polychrome/graph/graph.hpp>

namespace polychrome {

struct Transposed {
  /// Columns ascend, and repeats stay in their given order.
  Graph graph;
  /// For each entry, its position in the matrix that was transposed.
  ConstArray<Index> sources;
};

/// The columns of `graph` are below `column_count`, or are no_index and left out.
static inline Transposed transpose(const Execution& exec, const Graph& graph, Index column_count) {
  if (graph.columns.extent(0) >= std::size_t{std::numeric_limits<Index>::max()}) {
    throw Error(message("A rank can transpose fewer than 2^31 entries, not ",
                        graph.columns.extent(0), "."));
  }
  const auto keys = allocate<Index>("polychrome::transpose::keys", length(graph.columns));
  const auto rows = allocate<Index>("polychrome::transpose::rows", length(graph.columns));
  for_each(
      exec, "polychrome::transpose::expand", graph.rows(), KOKKOS_LAMBDA(Index row) {
        const Offset end = graph.offsets(row + 1);
        for (Offset k = graph.offsets(row); k < end; ++k) {
          keys(k) = graph.columns(k) == no_index ? column_count : graph.columns(k);
          rows(k) = row;
        }
      });
  const auto order = sorted_order<Index>(exec, keys);
  const auto sorted_keys = gather(exec, "polychrome::transpose::sorted_keys", keys, order);
  const auto offsets = tabulate<Offset>(
      exec, "polychrome::transpose::offsets", column_count + 1,
      KOKKOS_LAMBDA(Index column) { return count_below(sorted_keys, column); });
  const auto sources = part(order, 0, read_element(exec, offsets, column_count));
  return {{offsets, gather(exec, "polychrome::transpose::columns", rows, sources)}, sources};
}

}  // namespace polychrome
