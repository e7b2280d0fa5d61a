#include <algorithm>

#include <polychrome/gallery/hierarchy.hpp>

#include "process_grid.hpp"
#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

using gallery::Grid;
using gallery::Triple;

/// Each way of laying the ranks along one axis, uneven z layers, and the default arrangement.
std::vector<Grid> grids() {
  const GlobalIndex ranks = world().size();
  return {{{ranks, 1, 1}, {1, 4, 3}},
          {{1, ranks, 1}, {5, 2, 1}},
          {{1, 1, ranks}, {3, 4, 2}, ranks / 2, 5},
          {hpcg::default_process_grid(world().size()), {6, 5, 4}, 1, 2}};
}

/// Every point's coordinates, rank by rank.
std::vector<Triple> list_points(const Grid& grid) {
  std::vector<Triple> points;
  for (int rank = 0; rank < world().size(); ++rank) {
    const Triple place = grid.place_of(rank);
    const Triple box = grid.box_of(rank);
    for (GlobalIndex row = 0; row < box.volume(); ++row) {
      points.push_back({place.x * box.x + row % box.x, place.y * box.y + row / box.x % box.y,
                        grid.layer_start(place.z) + row / box.x / box.y});
    }
  }
  return points;
}

serial::Vector stencil_times(const std::vector<Triple>& points, const serial::Vector& x) {
  serial::Vector y(x.size());
  for (std::size_t row = 0; row < x.size(); ++row) {
    for (std::size_t column = 0; column < x.size(); ++column) {
      const Triple& a = points[row];
      const Triple& b = points[column];
      if (std::abs(a.x - b.x) > 1 || std::abs(a.y - b.y) > 1 || std::abs(a.z - b.z) > 1) continue;
      y[row] += (row == column ? 26 : -1) * x[column];
    }
  }
  return y;
}

serial::Vector own_rows(const Matrix<double>& matrix, const serial::Vector& whole) {
  const auto first = whole.begin() + matrix.partition().first_row();
  return {first, first + matrix.rows()};
}

serial::Vector times(const Matrix<double>& matrix, const serial::Vector& whole) {
  const OrderedMatrix<double> ordered(matrix, RowOrder::natural);
  const auto y = ordered.make_vector();
  ordered.apply(ordered.to_ordered(on_device(own_rows(matrix, whole))), y);
  return on_host(ordered.to_natural(y));
}

TEST(StencilAcrossRanks, IsTheDefinition) {
  for (const Grid& grid : grids()) {
    const auto matrix = stencil_matrix(Execution(), world(), grid);
    const auto points = list_points(grid);
    const auto x = serial::random_vector(points.size(), 1);
    EXPECT_TRUE(are_close(times(matrix, x), own_rows(matrix, stencil_times(points, x))));
    const auto rhs = gallery::stencil_rhs(matrix);
    EXPECT_EQ(on_host(rhs), own_rows(matrix, stencil_times(points, serial::Vector(x.size(), 1))));
    const auto counts = count_for_rank(grid, world().rank());
    EXPECT_EQ(matrix.entries(), counts.entries);
    EXPECT_EQ(length(matrix.halo().send_rows), counts.halo_points);
    EXPECT_EQ(matrix.halo().sources.size(), counts.neighbours);
    EXPECT_NO_THROW(check_stencil(matrix, grid, rhs));
  }
}

TEST(StencilAcrossRanks, StaysSymmetricWhenPerturbed) {
  const Grid grid = grids().back();
  const auto matrix = stencil_matrix(Execution(), world(), grid, 0.5);
  const auto u = serial::random_vector(grid.global().volume(), 1);
  const auto v = serial::random_vector(grid.global().volume(), 2);
  const auto form = [&](const serial::Vector& left, const serial::Vector& right) {
    return world().reduce(Reduction::sum,
                          serial::dot(own_rows(matrix, left), times(matrix, right)));
  };
  EXPECT_TRUE(are_close({form(u, v)}, {form(v, u)}));
}

TEST(StencilAcrossRanks, CheckFindsWhatIsWrong) {
  const Grid grid = grids().back();
  const auto matrix = stencil_matrix(Execution(), world(), grid);
  const auto perturbed = stencil_matrix(Execution(), world(), grid, 1e-9);
  const auto zeros = on_device(serial::Vector(matrix.rows()));
  EXPECT_TRUE(refuses([&] { check_stencil(perturbed, grid, {}); }, "Row 0"));
  EXPECT_TRUE(refuses([&] { check_stencil(matrix, grid, zeros); }, "Row 0"));
  EXPECT_TRUE(refuses([&] { check_stencil(matrix, grid.coarsened(), {}); }, "size"));
}

serial::Matrix serial_cube(int side) {
  serial::Matrix matrix(static_cast<std::size_t>(side) * side * side);
  for (int row = 0; row < static_cast<int>(matrix.size()); ++row) {
    for (int k = 0; k < 27; ++k) {
      const int x = row % side + k % 3 - 1;
      const int y = row / side % side + k / 3 % 3 - 1;
      const int z = row / side / side + k / 9 - 1;
      if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
      matrix[row].emplace_back(x + side * (y + side * z), k == 13 ? 26 : -1);
    }
  }
  return matrix;
}

/// HPCG's V-cycle on a cube, with the rows relaxed by the parity of their coordinates.
serial::Vector serial_cycle(int side, int levels, const serial::Vector& r) {
  const serial::Matrix matrix = serial_cube(side);
  std::vector<int> order;
  std::vector<int> injected;
  for (const int parity : {7, 3, 4, 5, 2, 6, 1, 0}) {
    for (int row = 0; row < side * side * side; ++row) {
      if (row % 2 + row / side % 2 * 2 + row / side / side % 2 * 4 != parity) continue;
      order.push_back(row);
      if (parity == 0) injected.push_back(row);
    }
  }
  auto z = serial::gauss_seidel(matrix, {0}, order, r, serial::Vector(r.size()));
  if (levels == 1) return z;
  const auto coarse_z =
      serial_cycle(side / 2, levels - 1, serial::inject(serial::residual(matrix, r, z), injected));
  return serial::gauss_seidel(matrix, {0}, order, r, serial::prolong(coarse_z, injected, z));
}

// Builds with different slice widths all meet this one answer, so they agree with each other.
TEST(Stencil, CycleMatchesASerialOneAtAnySliceWidth) {
  const Grid grid{{1, 1, 1}, {32, 32, 32}};
  const auto multigrid =
      make_multigrid(gallery::stencil_hierarchy(Execution(), Communicator(), grid, 4),
                     gallery::SweepOrder::grid_colours);
  const auto& matrix = multigrid.finest();
  const auto r = serial::random_vector(matrix.rows(), 1);
  const auto z = matrix.make_vector();
  multigrid.apply(matrix.to_ordered(on_device(r)), z);
  EXPECT_TRUE(are_close(on_host(matrix.to_natural(z)), serial_cycle(32, 4, r)));
}

TEST(Stencil, CountsPassTwoToTheThirtyFirst) {
  EXPECT_EQ(gallery::stencil_entries({440, 440, 424}), GlobalIndex{2'206'147'480});
}

// The second level is large enough to get its own colour pattern, and wide enough for slabs.
TEST(LargeStencil, GridColoursConvergeLikeTheNaturalOrder) {
  const Grid fine{{1, 1, 1}, {512, 128, 16}};
  auto levels = gallery::stencil_hierarchy(Execution(), Communicator(), fine, 1);
  levels.push_back(levels.front());
  levels.back().fine_rows = on_device(serial::natural_order(fine.box.volume()));
  const auto rhs = gallery::stencil_rhs(levels.front().matrix);
  const auto iterations = [&](gallery::SweepOrder order) {
    const auto multigrid = make_multigrid(levels, order);
    const auto& matrix = multigrid.finest();
    const Result result =
        ConjugateGradient<double>(std::make_shared<OrderedMatrix<double>>(matrix))
            .solve(matrix.to_ordered(rhs), matrix.make_vector(), &multigrid, {1e-3});
    EXPECT_TRUE(result.converged());
    return result.iterations;
  };
  EXPECT_LE(iterations(gallery::SweepOrder::grid_colours),
            iterations(gallery::SweepOrder::natural) + 2);
}

}  // namespace
}  // namespace polychrome::test
