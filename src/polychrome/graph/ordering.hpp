// The order in which rows are stored and swept: a sequence of groups of independent rows.
#pragma once

#include <polychrome/graph/graph.hpp>
#include <polychrome/graph/grouping.hpp>
#include <polychrome/graph/row_order.hpp>

namespace polychrome {

/// Interleaves the colours so that a sweep works on one region of the vector at a time, while it is
/// in cache. Neighbours keep the order of their colours, so the arithmetic does not change.
struct Wavefront {
  /// Rows in a stage, which has one group for each colour.
  Index stage_rows;
  /// The least distance from a row to its neighbours of later colours. At least stage_rows.
  Index lag_rows;
  /// Optional: a number below the row count for each row, saying when to visit it. Neighbours
  /// should mostly be near each other in it. Rows are visited in natural order without it.
  ConstArray<Index> visit_times;

  /// The sizes that suit this back end.
  static Wavefront tuned();
};

/// Orders rows by colour, from 0 up. Throws if two neighbours have the same colour.
Ordering order_by_colour(const Execution& exec, const Graph& graph,
                         const ConstArray<Index>& colours,
                         const Wavefront& wavefront = Wavefront::tuned());

/// An ordering for any graph. Natural order has a serial sweep's arithmetic. It goes level by
/// level, or row by row if the levels are narrow. The graph may be one rank's block of a matrix
/// with `other_rows` elsewhere.
Ordering order_rows(const Execution& exec, const Graph& graph, RowOrder order,
                    GlobalIndex other_rows = 0);

}  // namespace polychrome
