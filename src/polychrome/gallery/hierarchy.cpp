#include <algorithm>

#include <polychrome/core/parallel.hpp>
#include <polychrome/gallery/box.hpp>
#include <polychrome/gallery/hierarchy.hpp>
#include <polychrome/graph/colouring.hpp>

namespace polychrome::gallery {
namespace {

Array<Index> even_points(const Execution& exec, const Box& fine, const Box& coarse) {
  return tabulate<Index>(
      exec, "polychrome::hierarchy::fine_rows", coarse.rows(), KOKKOS_LAMBDA(Index row) {
        const Point at = coarse.point(row);
        return fine.row({2 * at.x, 2 * at.y, 2 * at.z});
      });
}

/// The injected points, all even, must not come first: the backward sweep would end on them and
/// leave no residual to restrict. Of the other orders, this one converges like the natural order.
Array<Index> parity_colours(const Execution& exec, const Box& box) {
  return tabulate<Index>(
      exec, "polychrome::hierarchy::colours", box.rows(), KOKKOS_LAMBDA(Index row) {
        // By parity of (x, y, z), the sweep takes 111, 110, 001, 010, 101, 100, 011, 000.
        constexpr Index colour_of_parity[] = {7, 2, 3, 6, 5, 4, 1, 0};
        const Point at = box.point(row);
        return colour_of_parity[at.x % 2 * 4 + at.y % 2 * 2 + at.z % 2];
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

Ordering order_rows(const StencilLevel& level, SweepOrder order) {
  const Execution& exec = level.matrix.exec();
  const Graph graph = level.matrix.own().graph();
  if (order == SweepOrder::natural) return order_by_level(exec, graph);
  if (order == SweepOrder::graph_colours) {
    return order_by_colour(exec, graph, colour_graph(exec, graph));
  }
  const Box box(level.grid.box_of(level.matrix.comm().rank()));
  Wavefront wavefront = Wavefront::tuned();
  wavefront.visit_times = slab_times(exec, box, wavefront.lag_rows / 2);
  return order_by_colour(exec, graph, parity_colours(exec, box), wavefront);
}

OrderedMatrix<double> order_level(const StencilLevel& level, SweepOrder order) {
  Ordering ordering;
  level.matrix.comm().all_or_none([&] { ordering = order_rows(level, order); });
  return {level.matrix, ordering};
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

Multigrid<double> make_multigrid(const std::vector<StencilLevel>& levels, SweepOrder order) {
  Multigrid<double> multigrid(order_level(levels.at(0), order));
  for (std::size_t level = 1; level < levels.size(); ++level) {
    multigrid.add_coarser_level(order_level(levels[level], order), levels[level].fine_rows);
  }
  return multigrid;
}

}  // namespace polychrome::gallery
