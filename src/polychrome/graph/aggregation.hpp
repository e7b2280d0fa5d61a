// Gathers the rows of a distributed graph into aggregates, each around a root.
#pragma once

#include <polychrome/comm/halo.hpp>
#include <polychrome/graph/graph.hpp>

namespace polychrome {

struct AggregationGraph {
  /// Columns count from the rank's first row, and go on with the halo's slots. Edges need not run
  /// both ways.
  Graph graph;
  /// Zero for the rows that need no aggregate. They have no edges.
  ConstArray<std::uint8_t> takes_part;
  /// Each run of this many global rows is a node, whose rows on one rank stay together.
  int block_size = 1;
  /// The order of the rows in which their roots are numbered. Natural if empty.
  ConstArray<Index> visit_order = {};
};

struct Aggregates {
  /// Each own row's global aggregate, or no_index. An element for each slot follows, to work in.
  Array<GlobalIndex> of_row;
  /// The rank that holds each aggregate's root.
  RowPartition roots;
};

/// Collective. The roots are a maximal set of nodes that are more than two edges apart (Bell,
/// Dalton and Olson, 2012). Aggregates cross between ranks. A GPU's do not depend on the number of
/// ranks, if no node is divided; a CPU's depend on that and on the number of threads.
Aggregates aggregate(const Execution& exec, const RowPartition& partition, const HaloPlan& halo,
                     const AggregationGraph& given);

}  // namespace polychrome
