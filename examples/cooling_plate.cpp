// The heat equation on a plate with cold edges, by implicit steps that grow longer, on any number
// of ranks. The matrix and the temperatures stay on the device, and algebraic multigrid keeps its
// hierarchy from step to step.
#include <cmath>
#include <iostream>

#include <polychrome/polychrome.hpp>

using namespace polychrome;

// Each rank has a strip of the plate.
constexpr int width = 120;
constexpr int strip = 80;
constexpr int cells = width * strip;

struct Plate {
  Kokkos::View<Offset*> offsets{"offsets", cells + 1};
  Kokkos::View<GlobalIndex*> columns{"columns", 5 * cells};
  Kokkos::View<double*> values{"values", 5 * cells};
};

// The rows of I + step * Laplacian. A neighbour past the edge becomes a zero on the diagonal, since
// repeated entries add up.
void assemble(const Communicator& comm, double step, const Plate& plate) {
  const GlobalIndex first = GlobalIndex{comm.rank()} * cells;
  const GlobalIndex all = GlobalIndex{comm.size()} * cells;
  Kokkos::parallel_for(
      "assemble", cells, KOKKOS_LAMBDA(int cell) {
        const GlobalIndex row = first + cell;
        const int x = cell % width;
        const GlobalIndex others[] = {row, row - width, row - 1, row + 1, row + width};
        const bool exists[] = {true, row >= width, x > 0, x < width - 1, row + width < all};
        for (int k = 0; k < 5; ++k) {
          plate.columns(5 * cell + k) = exists[k] ? others[k] : row;
          plate.values(5 * cell + k) = k == 0 ? 1 + 4 * step : (exists[k] ? -step : 0);
        }
        plate.offsets(cell + 1) = Offset{5} * (cell + 1);
      });
}

// The plate's slowest mode, with these angles from cell to cell.
void warm(const Communicator& comm, double across, double along,
          const Kokkos::View<double*>& temperatures) {
  const int first_line = comm.rank() * strip;
  Kokkos::parallel_for(
      "warm", cells, KOKKOS_LAMBDA(int cell) {
        const int line = first_line + cell / width;
        temperatures(cell) = sin(across * (cell % width + 1)) * sin(along * (line + 1));
      });
}

int main() try {
  Runtime runtime;
  runtime.start_kokkos();
  const Communicator comm = runtime.world();
  const double across = M_PI / (width + 1);
  const double along = M_PI / (comm.size() * strip + 1);
  const Kokkos::View<double*> temperatures("temperatures", cells);
  const Kokkos::View<double*> before("before", cells);
  warm(comm, across, along, temperatures);
  const double start = read_element(Execution(), temperatures, cells / 2 + width / 2);

  double step = 10;
  const Plate plate;
  assemble(comm, step, plate);
  Options options;
  options.preconditioner = Preconditioning::amg;
  Solver solver(Matrix<double>(comm, plate.offsets, plate.columns, plate.values), options);

  double exact = start;
  for (int count = 0; count < 6; ++count) {
    if (count > 0) {
      assemble(comm, step *= 2, plate);
      solver.update_values(plate.values);
    }
    // The last temperatures are the right-hand side, and also the guess.
    Kokkos::deep_copy(before, temperatures);
    const Result result = solver.solve(before, temperatures);
    if (!result.succeeded()) return 1;
    exact /= 1 + step * (4 - 2 * std::cos(across) - 2 * std::cos(along));
    if (comm.rank() == 0)
      std::cout << "step of " << step << ": " << result.iterations << " iterations\n";
  }

  const double end = read_element(Execution(), temperatures, cells / 2 + width / 2);
  if (comm.rank() == 0) std::cout << "cooled from " << start << " to " << end << '\n';
  return std::abs(end - exact) < 1e-6 * start ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
