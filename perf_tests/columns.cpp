// AMG-CG for one right-hand side, and for eight in one solve.
#include <polychrome/gallery/models.hpp>
#include <polychrome/linalg/vector_ops.hpp>
#include <polychrome/solver/solver.hpp>

#include "harness.hpp"

namespace polychrome::perf {
namespace {

void solve_columns(benchmark::State& state, const char* model, GlobalIndex rows, int columns) {
  const Matrix<double> matrix = gallery::model_matrix(world(), model, rows);
  Solver solver(matrix, {.solver = Method::cg, .preconditioner = Preconditioning::amg});
  const VectorOps<double> ops{matrix.exec(), world()};
  const Array<double> random = ops.random(matrix.rows() * columns, -0.5, 1);
  using Table = Kokkos::View<double**, Kokkos::LayoutLeft, MemorySpace>;
  const Table b(random.data(), matrix.rows(), columns);
  const Table x("perf::x", matrix.rows(), columns);
  const auto solve = [&] {
    Kokkos::deep_copy(matrix.exec(), x, 0);
    state.counters["steps"] = solver.solve(b, x).back().iterations;
  };
  solve();
  measure(state, 0, solve);
}

[[maybe_unused]] const bool added_columns = []() noexcept {
  for (const char* model : {"poisson7", "poisson27", "mesh"}) {
    for (const GlobalIndex rows : {1'000'000, 10'000'000}) {
      for (const int columns : {1, 8}) {
        add(message("columns/", model, "/", rows, "/", columns).c_str(),
            [=](benchmark::State& state) { solve_columns(state, model, rows, columns); });
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace polychrome::perf
