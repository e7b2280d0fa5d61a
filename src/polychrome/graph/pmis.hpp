// Picks the coarse points of classical multigrid: a parallel modified independent set (De Sterck,
// Yang and Heys, 2006).
#pragma once

#include <polychrome/graph/aggregation.hpp>

namespace polychrome {

/// Collective. A row has an edge to each row that it depends on strongly. Each coarse point is an
/// aggregate of its own. The choice does not depend on the number of ranks or threads.
Aggregates pick_coarse_points(const Execution& exec, const RowPartition& partition,
                              const HaloPlan& halo, const Graph& strong,
                              const ConstArray<std::uint8_t>& takes_part);

}  // namespace polychrome
