// The scaling of rows changes neither x nor the verdict.
#include <cmath>
#include <random>

#include <polychrome/core/hash.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

/// Powers of ten up to `decades` either way, for a `share` of the rows. The rest are 1.
std::vector<double> random_scales(int rows, int decades, double share, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<double> scales(rows, 1);
  for (double& scale : scales) {
    const int power = static_cast<int>(random() % (2 * decades + 1)) - decades;
    if (static_cast<double>(random() % 1000) < 1000 * share) scale = std::pow(10.0, power);
  }
  return scales;
}

Entries times_rows(const Entries& matrix, const std::vector<double>& scales) {
  return changed(matrix, [&](int row, int, Complex value) { return scales[row] * value; });
}

Vector times(Vector b, const std::vector<double>& scales) {
  for (std::size_t row = 0; row < b.size(); ++row) b[row] *= scales[row];
  return b;
}

TEST(ScalingAcrossRanks, AnyPowersOfTenGiveTheSameX) {
  unsigned seed = 0;
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Complex east(-0.8, is_complex ? 0.5 : 0);
    const Entries matrices[] = {grid(12, 4.2, east, std::conj(east)), grid(12, 4.2, east, -1.2)};
    for (const Method method : {Method::automatic, Method::gmres, Method::bicgstab}) {
      for (const P preconditioner : {P::automatic, P::none, P::jacobi, P::chebyshev, P::symgs,
                                     P::ssor, P::ilu0, P::ilut, P::direct, P::amg}) {
        for (const auto& [share, is_wild] :
             {std::pair(0.02, false), {0.02, true}, {1, false}, {1, true}}) {
          const Entries& matrix = matrices[scramble(++seed) % 2];
          const int most_decades = !is_wild ? 5 : tolerance < 1e-6 ? 100 : 15;
          const auto scales = random_scales(
              matrix.rows, 1 + static_cast<int>(scramble(seed + 1000) % most_decades), share, seed);
          const Vector x = random_vector(matrix.rows, seed, is_complex);
          const Answer answer =
              solve(times_rows(matrix, scales), {method, preconditioner, tolerance},
                    times(product_of(matrix, x), scales));
          EXPECT_TRUE(finds(answer, x, 30 * tolerance)) << name << ", seed " << seed;
        }
      }
    }
  }
}

// CG allows no scaling of whole rows but for those with only a diagonal, and no unequal scaling of
// a row and its column.
TEST(ScalingAcrossRanks, ConjugateGradientsTakeWhatKeepsTheSymmetry) {
  const Entries matrix = side_by_side(side_by_side(grid(12, 4.2), identity(20)), grid(5));
  const Vector x = random_vector(matrix.rows, 1);
  for (const P preconditioner : built_in) {
    for (unsigned seed = 0; seed < 3; ++seed) {
      auto scales = random_scales(matrix.rows, 30, 1, seed);
      std::fill_n(scales.begin(), 144, scales.front());
      std::fill_n(scales.rbegin(), 25, scales.back());
      const Answer answer =
          Rig(times_rows(matrix, scales))
              .solve({Method::cg, preconditioner, 1e-8}, times(product_of(matrix, x), scales));
      EXPECT_TRUE(finds(answer, x, 3e-7)) << seed;
    }
  }
}

TEST(ScalingAcrossRanks, PenalisedBoundaryRowsGiveTheXOfADirectSolve) {
  constexpr int side = 14;
  const auto is_fixed = [](int row) { return row % side == 0; };
  for (const double penalty : {1e7, 1e15, 1e30, 1e60}) {
    const Entries matrix = changed(neumann(side), [&](int row, int column, Complex value) {
      return row == column && is_fixed(row) ? penalty : value;
    });
    for (const double boundary_value : {0.0, 1.0}) {
      Vector b(matrix.rows, 0.01);
      for (int row = 0; row < matrix.rows; row += side) b[row] = penalty * boundary_value * row;
      const Vector x = dense_solve(matrix, b);
      const Rig rig(matrix);
      EXPECT_TRUE(finds(rig.solve({}, b), x, 1e-6)) << penalty;
      for (const Method method : all_methods) {
        for (const P preconditioner : built_in) {
          EXPECT_TRUE(finds(rig.solve({method, preconditioner}, b), x, 3e-6))
              << penalty << " " << boundary_value;
        }
      }
    }
  }
}

TEST(ScalingAcrossRanks, InteriorRowsInSiUnitsCountBesideRowsOfTheIdentity) {
  const Entries plain = with_fixed_rows(grid(14), 14);
  std::vector<double> scales(plain.rows, 8.854e-12);
  for (int row = 0; row < plain.rows; row += 14) scales[row] = 1;
  const Vector b = random_vector(plain.rows, 2);
  const Answer answer = Rig(times_rows(plain, scales)).solve({}, times(b, scales));
  EXPECT_TRUE(finds(answer, dense_solve(plain, b), 1e-6));
  EXPECT_LE(answer.scaled_residual, 1e-8);
}

TEST(ScalingAcrossRanks, TheCallersOwnOperatorAndPreconditionerAreScaledToo) {
  const Entries plain = grid(8, 4.2, -0.8, -1.2);
  const auto scales = random_scales(plain.rows, 20, 0.3, 3);
  const Entries matrix = times_rows(plain, scales);
  const Entries jacobi =
      changed(identity(plain.rows), [&](int row, int, Complex) { return 1 / (4.2 * scales[row]); });
  const Rig rig(matrix);
  const MatrixFree<double> product{world(), rig.matrix().rows(), rig.map_of(matrix)};
  Solver<double> solvers[] = {Solver(product), Solver(product, {}, rig.map_of(jacobi)),
                              Solver(rig.matrix(), {}, rig.map_of(jacobi))};
  const Vector x = random_vector(plain.rows, 4);
  for (Solver<double>& solver : solvers) {
    EXPECT_TRUE(finds(rig.solve(solver, times(product_of(plain, x), scales)), x, 1e-6));
  }
}

TEST(ScalingAcrossRanks, TheScaledResidualIsThatOfTheEquilibratedRows) {
  const Entries plain = grid(9, 4.2, -0.8, -1.2);
  const Vector b = random_vector(plain.rows, 5);
  for (const int decades : {1, 12}) {
    const auto scales = random_scales(plain.rows, decades, 1, 6);
    const Entries matrix = times_rows(plain, scales);
    const Answer answer = Rig(matrix).solve({Method::gmres, P::jacobi, 1e-8, 9}, times(b, scales));
    EXPECT_NEAR(answer.scaled_residual / relative_residual(plain, b, answer.x), 1, 1e-9);
    EXPECT_NEAR(answer.relative_residual / relative_residual(matrix, times(b, scales), answer.x), 1,
                1e-9);
  }
}

}  // namespace
}  // namespace polychrome::test
