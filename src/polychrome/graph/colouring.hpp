// Two ways to number a graph's rows so that neighbours never share a number.
#pragma once

#include <polychrome/graph/graph.hpp>

namespace polychrome {

/// A greedy colouring in a pseudo-random order (Jones and Plassmann). There is no cap on the number
/// of colours, and they depend on the graph alone: not on the back end or the thread count.
Array<Index> colour_graph(const Execution& exec, const Graph& graph);

/// Each row's level: one more than the highest among its neighbours of lower index. Sweeping level
/// by level does the arithmetic of a serial sweep in natural order.
Array<Index> level_sets(const Execution& exec, const Graph& graph);

}  // namespace polychrome
