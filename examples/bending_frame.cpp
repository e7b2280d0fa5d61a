// A long space frame in 3D that is held at one end and bends under its weight, on any number of
// ranks. Algebraic multigrid solves for the displacements, helped by the rigid body modes.
#include <array>
#include <iostream>
#include <vector>

#include <polychrome/polychrome.hpp>

using namespace polychrome;

// Each rank has a stretch of the frame, which is a grid of joints with a bar between neighbours.
constexpr int side = 6;
constexpr int stretch = 30;
constexpr int joints = side * side * stretch;
using Point = std::array<int, 3>;

Point place_of(int joint) {
  return {joint % side, joint / side % side, joint / (side * side)};
}

// This rank's rows. The bars that reach z = -1 end in the wall. Repeated entries add up.
Matrix<double> stiffness_matrix(const Communicator& comm) {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
  const auto add_block = [&](int joint, int other, const Point& bar, double sign) {
    const int squared_length = bar[0] * bar[0] + bar[1] * bar[1] + bar[2] * bar[2];
    for (int i = 0; i < 9; ++i) {
      rows.push_back(3 * joint + i / 3);
      columns.push_back(3 * other + i % 3);
      values.push_back(sign * bar[i / 3] * bar[i % 3] / squared_length);
    }
  };
  for (int joint = comm.rank() * joints; joint < (comm.rank() + 1) * joints; ++joint) {
    const Point here = place_of(joint);
    for (int which = 0; which < 27; ++which) {
      const Point bar{which % 3 - 1, which / 3 % 3 - 1, which / 9 - 1};
      const auto [x, y, z] = Point{here[0] + bar[0], here[1] + bar[1], here[2] + bar[2]};
      if (bar == Point{} || x < 0 || x == side || y < 0 || y == side || z == comm.size() * stretch)
        continue;
      add_block(joint, joint, bar, 1);
      if (z >= 0) add_block(joint, x + side * (y + side * z), bar, -1);
    }
  }
  return matrix_from_host(
      comm, HostCooArrays<double, int>{3 * joints, static_cast<Offset>(values.size()), rows.data(),
                                       columns.data(), values.data()});
}

int main() try {
  Runtime runtime;
  runtime.start_kokkos();
  const Communicator comm = runtime.world();
  std::vector<double> coordinates;
  std::vector<double> weights;
  for (int joint = comm.rank() * joints; joint < (comm.rank() + 1) * joints; ++joint) {
    for (const int coordinate : place_of(joint)) coordinates.push_back(coordinate);
    weights.insert(weights.end(), {0, -1e-5, 0});
  }
  const Execution exec;
  const auto modes = rigid_body_modes(comm, to_device(exec, "coordinates", coordinates), 3);
  Solver solver(stiffness_matrix(comm), {.tolerance = 1e-6}, modes);
  const Kokkos::View<double*> displacements("displacements", 3 * joints);
  const Result result = solver.solve(to_device(exec, "weights", weights), displacements);

  if (comm.rank() + 1 < comm.size()) return 0;
  const double sag = -read_element(exec, displacements, 3 * joints - 2);
  std::cout << result.solver << " with " << result.preconditioner << " took " << result.iterations
            << " iterations on " << result.levels.size() << " levels; the tip sags by " << sag
            << '\n';
  return result.succeeded() && sag > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
