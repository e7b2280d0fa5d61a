// The temperature of an evenly heated rod with cold ends, on any number of ranks.
#include <cmath>
#include <iostream>
#include <vector>

#include <polychrome/polychrome.hpp>

using namespace polychrome;

constexpr Index rows = 100;

// This rank's rows of the matrix with -1, 2, -1 along its diagonals.
Matrix<double> rod_matrix(const Communicator& comm) {
  const int first = comm.rank() * rows;
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = first; row < first + rows; ++row) {
    for (const int column : {row - 1, row, row + 1}) {
      if (column < 0 || column == comm.size() * rows) continue;
      columns.push_back(column);
      values.push_back(column == row ? 2 : -1);
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return matrix_from_host(
      comm, HostCsrArrays<double, int>{rows, offsets.data(), columns.data(), values.data()});
}

int main() try {
  Runtime runtime;
  runtime.start_kokkos();
  const Kokkos::View<double*> heat("heat", rows);
  const Kokkos::View<double*> temperature("temperature", rows);
  Kokkos::deep_copy(heat, 1.0);
  Solver solver(rod_matrix(runtime.world()), {.tolerance = 1e-10});
  const Result result = solver.solve(heat, temperature);

  // The exact answer is a parabola, which starts at half the number of points.
  if (runtime.world().rank() > 0) return 0;
  const double first = read_element(Execution(), temperature, 0);
  const double exact = runtime.world().size() * rows / 2.0;
  std::cout << result.solver << " with " << result.preconditioner << " took " << result.iterations
            << " iterations; the first point is at " << first << '\n';
  return result.succeeded() && std::abs(first - exact) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
