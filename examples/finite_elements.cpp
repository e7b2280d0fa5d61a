// Bilinear finite elements for -div(k(u) grad u) = f on the unit square, with u = 0 on its edge, by
// Picard's iteration. Each rank has a strip of elements, and needs to know nothing of its
// neighbours.
#include <cmath>
#include <iostream>
#include <numbers>

#include <polychrome/polychrome.hpp>

using namespace polychrome;

constexpr int side = 64;
constexpr int unknowns = (side - 1) * (side - 1);
constexpr double h = 1.0 / side;
constexpr double pi = std::numbers::pi;

// The unknown at an element's corner, or -1 where u is held.
KOKKOS_INLINE_FUNCTION int unknown_at(int element, int corner) {
  const int i = element % side + corner % 2;
  const int j = element / side + corner / 2;
  return i % side == 0 || j % side == 0 ? -1 : (j - 1) * (side - 1) + i - 1;
}

// With k = 1 + u and f = 2 pi^2 w, the answer has u + u^2 / 2 = w.
KOKKOS_INLINE_FUNCTION double w_at(int element, int corner) {
  const int i = element % side + corner % 2;
  const int j = element / side + corner / 2;
  return ::sin(pi * h * i) * ::sin(pi * h * j);
}

// Each element's matrix, with k taken at its centre.
void assemble_stiffness(const Kokkos::View<double*>& corner_u,
                        const Kokkos::View<double*>& stiffness) {
  Kokkos::parallel_for(
      "stiffness", stiffness.size(), KOKKOS_LAMBDA(int entry) {
        double k = 1;
        for (int corner = 0; corner < 4; ++corner) k += corner_u(entry / 16 * 4 + corner) / 4;
        // The corners are the same, on one edge, or across from each other.
        const int apart = (entry / 4 % 4) ^ (entry % 4);
        stiffness(entry) = k * (apart == 0 ? 4 : apart == 3 ? -2 : -1) / 6;
      });
}

int share_start(const Communicator& comm, int count, int later = 0) {
  return count * (comm.rank() + later) / comm.size();
}

// Returns the largest error at a node of this rank's elements.
double solve(const Communicator& comm) {
  const int first = share_start(comm, side * side);
  const int corners = 4 * (share_start(comm, side * side, 1) - first);
  const int own_rows = share_start(comm, unknowns, 1) - share_start(comm, unknowns);

  // Corner c has one load, and a row of four entries in its element's matrix.
  const Kokkos::View<int*> nodes("nodes", corners);
  const Kokkos::View<int* [4], Kokkos::LayoutRight> rows("rows", corners);
  const Kokkos::View<int* [4], Kokkos::LayoutRight> columns("columns", corners);
  const Kokkos::View<double*> loads("loads", corners);
  Kokkos::parallel_for(
      "mesh", corners, KOKKOS_LAMBDA(int c) {
        nodes(c) = unknown_at(first + c / 4, c % 4);
        loads(c) = 2 * pi * pi * w_at(first + c / 4, c % 4) * h * h / 4;
        for (int other = 0; other < 4; ++other) {
          rows(c, other) = nodes(c);
          columns(c, other) = unknown_at(first + c / 4, other);
        }
      });
  const VectorAssembler<double> vectors(comm, own_rows, nodes);
  const MatrixAssembler<double> matrices(comm, own_rows,
                                         Kokkos::View<int*>(rows.data(), rows.size()),
                                         Kokkos::View<int*>(columns.data(), columns.size()));

  const Kokkos::View<double*> b("b", own_rows);
  const Kokkos::View<double*> u("u", own_rows);
  const Kokkos::View<double*> corner_u("corner_u", corners);
  const Kokkos::View<double*> stiffness("stiffness", rows.size());
  const Kokkos::View<double*> entries("entries", matrices.entries());
  const auto assemble = [&] {
    assemble_stiffness(corner_u, stiffness);
    matrices.assemble(stiffness, entries);
  };
  vectors.assemble(loads, b);
  assemble();

  Solver solver(matrices.matrix(entries),
                {.preconditioner = Preconditioning::amg, .tolerance = 1e-7});
  // Picard's iteration has converged once the last u solves the new system.
  for (int step = 0; step < 50 && solver.solve(b, u).iterations > 0; ++step) {
    vectors.gather(u, corner_u);
    assemble();
    solver.update_values(entries, Update::keep_preconditioner);
  }

  double error = 0;
  Kokkos::parallel_reduce(
      "error", corners,
      KOKKOS_LAMBDA(int c, double& largest) {
        const double exact = ::sqrt(1 + 2 * w_at(first + c / 4, c % 4)) - 1;
        largest = ::fmax(largest, ::fabs(corner_u(c) - exact));
      },
      Kokkos::Max<double>(error));
  return error;
}

int main() try {
  Runtime runtime;
  runtime.start_kokkos();
  const double error = runtime.world().reduce(Reduction::max, solve(runtime.world()));
  if (runtime.world().rank() == 0) std::cout << "The largest error at a node is " << error << '\n';
  return error < 2 * h * h ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
