// The temperature of an evenly heated rod with cold ends, on any number of ranks.
#include <cmath>
#include <iostream>
#include <vector>

#include <polychrome/polychrome.hpp>

using namespace polychrome;

constexpr Index rows_per_rank = 100;

// This rank's rows of the matrix with -1, 2, -1 along its diagonals.
Matrix<double> rod_matrix(const Communicator& comm, const Execution& exec) {
  const GlobalIndex first = GlobalIndex{comm.rank()} * rows_per_rank;
  const GlobalIndex size = GlobalIndex{comm.size()} * rows_per_rank;
  std::vector<Offset> offsets{0};
  std::vector<GlobalIndex> columns;
  std::vector<double> values;
  for (GlobalIndex row = first; row < first + rows_per_rank; ++row) {
    for (const GlobalIndex column : {row - 1, row, row + 1}) {
      if (column < 0 || column == size) continue;
      columns.push_back(column);
      values.push_back(column == row ? 2 : -1);
    }
    offsets.push_back(static_cast<Offset>(columns.size()));
  }
  return {comm, to_device(exec, "offsets", offsets), to_device(exec, "columns", columns),
          to_device(exec, "values", values), exec};
}

int main() try {
  Runtime runtime;
  runtime.start_kokkos();
  const Execution exec;
  const Matrix<double> matrix = rod_matrix(runtime.world(), exec);

  const Graph graph = matrix.own().graph();
  const OrderedMatrix<double> ordered(matrix,
                                      order_by_colour(exec, graph, colour_graph(exec, graph)));
  const SymmetricGaussSeidel<double> smoother(ordered);
  const auto heat = ordered.to_ordered(allocate_filled(exec, "heat", rows_per_rank, 1.0));
  const auto x = ordered.make_vector();
  const Result result = ConjugateGradient<double>(std::make_shared<OrderedMatrix<double>>(ordered))
                            .solve(heat, x, &smoother);

  // The exact answer is a parabola, which starts at half the number of points.
  const double first = read_element(exec, ordered.to_natural(x), 0);
  const double exact = static_cast<double>(matrix.partition().global_rows()) / 2;
  if (runtime.world().rank() > 0) return 0;
  std::cout << result.iterations << " iterations; the first point is at " << first << '\n';
  return result.converged() && std::abs(first - exact) < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
