// A better order for a matrix whose columns are scattered all over the vector.
#pragma once

#include <polychrome/graph/graph.hpp>

namespace polychrome {

struct Locality {
  /// The rows in their new order. Empty if the given order will do.
  Array<Index> order;
  /// Whether it puts the columns that are used most first. If not, it brings neighbours together.
  bool has_hubs = false;
};

/// Leaves a graph with fewer rows than the bound for its kind alone: its vectors stay in cache.
Locality find_locality(const Execution& exec, const Graph& graph, Index least_rows,
                       Index least_rows_with_hubs = tuning::uncached_rows);

/// Each row's place in `order`.
Array<Index> places_in(const Execution& exec, const ConstArray<Index>& order);

}  // namespace polychrome
