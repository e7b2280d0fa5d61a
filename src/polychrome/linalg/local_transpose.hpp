// The pattern of one rank's transposed matrix, and where each of its entries came from.
#pragma once

#include <polychrome/graph/graph.hpp>
#include <polychrome/primitives/coo.hpp>

namespace polychrome {

struct Transposed {
  /// Columns ascend, and repeats stay in their given order.
  Graph graph;
  /// For each entry, its position in the matrix that was transposed.
  ConstArray<Index> sources;
};

/// The columns of `graph` are below `column_count`, or are no_index and left out.
inline Transposed transpose(const Execution& exec, const Graph& graph, Index column_count) {
  const Offset entries = column_count > 0 ? graph.entries() : 0;
  const auto offsets = allocate<Offset>("polychrome::transpose::offsets", Offset{column_count} + 1);
  const auto rows = allocate<Index>("polychrome::transpose::rows", entries);
  const auto sources = allocate<Index>("polychrome::transpose::sources", entries);
  primitives::csr_to_csc_pattern(
      exec, {graph.rows(), column_count, graph.offsets, part(graph.columns, 0, entries)}, offsets,
      rows, sources, primitives::Contents::unchecked);
  const Offset kept = read_element(exec, offsets, column_count);
  return {{offsets, part(rows, 0, kept)}, part(sources, 0, kept)};
}

}  // namespace polychrome
