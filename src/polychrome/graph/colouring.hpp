// Ways to number a graph's rows so that neighbours never share a number.
#pragma once

#include <optional>

#include <polychrome/graph/graph.hpp>

namespace polychrome {

/// A greedy colouring: in natural order on a CPU, and in a pseudo-random one (Jones and Plassmann)
/// on a GPU. There is no cap on the number of colours, and they do not depend on the thread count.
Array<Index> colour_graph(const Execution& exec, const Graph& graph);

/// The same, unless stray entries make the pattern unsymmetric and the rest lie on a few diagonals.
/// Then the colours are those of colour_period() for the rest, split where a stray needs it.
Array<Index> colour_around_strays(const Execution& exec, const Graph& graph);

/// The same for a graph with some very long rows, which get the last colours. Some go unused.
Array<Index> colour_by_length(const Execution& exec, const Graph& graph);

struct ColourPeriod {
  /// Row mod period is a row's colour.
  Index period;
  /// The farthest diagonal that most rows have an entry on.
  Index reach;
};

/// Colours for a sample of the rows, if that has its entries on a few diagonals. They keep the
/// diagonals, and nearly the natural order.
std::optional<ColourPeriod> colour_period(const Execution& exec, const Graph& graph);

/// The first row whose colour is negative or that of a neighbour, or no_index.
Index first_clash(const Execution& exec, const Graph& graph, const ConstArray<Index>& colours);

/// Each row's level: one more than the highest among its neighbours of lower index. Sweeping level
/// by level does the arithmetic of a serial sweep in natural order.
Array<Index> level_sets(const Execution& exec, const Graph& graph);

}  // namespace polychrome
