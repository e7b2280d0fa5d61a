// The stencil problem on a sequence of grids, and the multigrid preconditioner made from it.
#pragma once

#include <vector>

#include <polychrome/gallery/stencil.hpp>
#include <polychrome/precond/multigrid/injection_multigrid.hpp>

namespace polychrome::gallery {

struct StencilLevel {
  Grid grid;
  Matrix<double> matrix;
  /// The row of each of this level's points on the next finer level. Empty on the finest.
  Array<Index> fine_rows;
};

/// Collective. Each level keeps the points of the last whose coordinates are all even.
std::vector<StencilLevel> stencil_hierarchy(const Execution& exec, const Communicator& comm,
                                            const Grid& finest, int level_count,
                                            double perturbation = 0);

/// The order in which Gauss-Seidel relaxes a level's rows.
enum class SweepOrder {
  natural,
  /// Colours from a point's coordinates: 8, or 15 on large coarse levels.
  grid_colours,
  /// The colouring that the library finds for any graph.
  graph_colours
};

/// Collective.
InjectionMultigrid make_multigrid(const std::vector<StencilLevel>& levels, SweepOrder order,
                                  const SweepSettings& settings = {});

}  // namespace polychrome::gallery
