// The product of two sparse matrices on one rank (SpGEMM): its pattern once, then its values.
// Neither depends on the number of threads.
#pragma once

#include <polychrome/core/graph.hpp>

namespace polychrome {

/// The rows of `top` followed by those of `bottom`, which spares joining a rank's own rows with
/// those that it fetched.
struct StackedGraph {
  Graph top;
  Graph bottom;
  Index column_count = 0;
};

struct ProductPattern {
  Graph left;
  StackedGraph right;
  /// Columns ascend and do not repeat.
  Graph result;
  /// How many threads share the sums of a row.
  int lanes = 1;
};

/// Either factor may have unsorted or repeated columns, and no_index. A GPU computes the values
/// faster if the right one's ascend. The work space is bounded, whatever the number of products.
ProductPattern product_pattern(const Execution& exec, const Graph& left, const StackedGraph& right);

/// Queues the values of the result, given those of the three graphs.
template <class Scalar>
Array<Scalar> product_values(const Execution& exec, const ProductPattern& pattern,
                             const ConstArray<Scalar>& left, const ConstArray<Scalar>& top,
                             const ConstArray<Scalar>& bottom);

}  // namespace polychrome
