#include <algorithm>

#include <polychrome/gallery/box.hpp>
#include <polychrome/gallery/hierarchy.hpp>
#include <polychrome/parallel/loops.hpp>

namespace polychrome::gallery {
namespace {

Array<Index> even_points(const Execution& exec, const Box& fine, const Box& coarse) {
  return tabulate<Index>(
      exec, "polychrome::hierarchy::fine_rows", coarse.rows(), KOKKOS_LAMBDA(Index row) {
        const Point at = coarse.point(row);
        return fine.row({2 * at.x, 2 * at.y, 2 * at.z});
      });
}

/// Colours that repeat every 2 points along x and y, and every `period` along z.
struct ColourPattern {
  Index period;
  /// By x + 2 y + 4 z within the repeating cell.
  Index colours[16];
};

// These orders make the V-cycle respond strongly to a constant residual, which is what the
// iteration count depends on. The injected points come last: were they first, the backward sweep
// would end on them and leave no residual to restrict.
constexpr ColourPattern eight_colours{2, {7, 6, 4, 1, 2, 3, 5, 0}};
constexpr ColourPattern fifteen_colours{4, {14, 6, 5, 4, 3, 2, 1, 0, 14, 13, 12, 8, 9, 11, 10, 7}};

/// More colours smooth better, but lengthen a sweep's chain of waits and its stay in cache. Both
/// cost nothing on a level that is large enough to be bound by bandwidth, yet not the finest.
ColourPattern pattern_for(const Box& box, bool is_finest) {
  constexpr Index large = 1 << 20;
  return !is_finest && box.rows() >= large ? fifteen_colours : eight_colours;
}

Array<Index> grid_colours(const Execution& exec, const Box& box, const ColourPattern& pattern) {
  return tabulate<Index>(
      exec, "polychrome::hierarchy::colours", box.rows(), KOKKOS_LAMBDA(Index row) {
        const Point at = box.point(row);
        return pattern.colours[at.x % 2 + 2 * (at.y % 2) + 4 * (at.z % pattern.period)];
      });
}

/// Visits the box in slabs of whole x lines, so that the points one step along z are at most
/// `reach` rows away. A wavefront holds several such steps in cache.
Array<Index> slab_times(const Execution& exec, const Box& box, Index reach) {
  constexpr Index thinnest = 16;
  const Index slabs = divide_up(box.ny, std::max(reach / box.nx, thinnest));
  const Index lines = divide_up(box.ny, slabs);
  return tabulate<Index>(
      exec, "polychrome::hierarchy::visit_times", box.rows(), KOKKOS_LAMBDA(Index row) {
        const Point at = box.point(row);
        const Index first_line = at.y / lines * lines;
        const Index slab_lines = box.ny - first_line < lines ? box.ny - first_line : lines;
        return at.x + box.nx * (first_line * box.nz + at.z * slab_lines + at.y - first_line);
      });
}

Ordering order_points(const StencilLevel& level, SweepOrder order) {
  const Execution& exec = level.matrix.exec();
  const Graph graph = level.matrix.own().graph();
  if (order == SweepOrder::natural) return order_rows(exec, graph, RowOrder::natural);
  if (order == SweepOrder::graph_colours) return order_rows(exec, graph, RowOrder::colour);
  const Box box(level.grid.box_of(level.matrix.comm().rank()));
  Wavefront wavefront = Wavefront::tuned();
  wavefront.visit_times = slab_times(exec, box, wavefront.lag_rows / 4);
  const ColourPattern pattern = pattern_for(box, length(level.fine_rows) == 0);
  return order_by_colour(exec, graph, grid_colours(exec, box, pattern), wavefront);
}

OrderedMatrix<double> order_level(const StencilLevel& level, SweepOrder order,
                                  const SweepSettings& settings) {
  Ordering ordering;
  level.matrix.comm().all_or_none([&] { ordering = order_points(level, order); });
  return {level.matrix, ordering, settings};
}

}  // namespace

std::vector<StencilLevel> stencil_hierarchy(const Execution& exec, const Communicator& comm,
                                            const Grid& finest, int level_count,
                                            double perturbation) {
  std::vector<StencilLevel> levels{{finest, stencil_matrix(exec, comm, finest, perturbation), {}}};
  for (int level = 1; level < level_count; ++level) {
    const Grid fine = levels.back().grid;
    const Grid grid = fine.coarsened();
    levels.push_back({grid, stencil_matrix(exec, comm, grid, perturbation), {}});
    comm.all_or_none([&] {
      levels.back().fine_rows =
          even_points(exec, Box(fine.box_of(comm.rank())), Box(grid.box_of(comm.rank())));
    });
  }
  return levels;
}

InjectionMultigrid make_multigrid(const std::vector<StencilLevel>& levels, SweepOrder order,
                                  const SweepSettings& settings) {
  InjectionMultigrid multigrid(order_level(levels.at(0), order, settings));
  for (std::size_t level = 1; level < levels.size(); ++level) {
    multigrid.add_coarser_level(order_level(levels[level], order, settings),
                                levels[level].fine_rows);
  }
  return multigrid;
}

}  // namespace polychrome::gallery
