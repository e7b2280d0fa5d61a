// Singular systems. Each is made from its least-squares x, and from a part of b that is orthogonal
// to the range.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

Complex dot(const Vector& x, const Vector& y) {
  Complex sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y[i];
  return sum;
}

double norm(const Vector& x) {
  return std::sqrt(dot(x, x).real());
}

Vector plus(Vector x, Complex factor, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y[i];
  return x;
}

/// A matrix with orthogonal bases of its two null spaces.
struct Singular {
  Entries matrix;
  std::vector<Vector> right;
  std::vector<Vector> left;

  Vector least_x(unsigned seed, bool is_complex = false) const {
    Vector x = random_vector(matrix.rows, seed, is_complex);
    for (const Vector& v : right) x = plus(x, -dot(v, x) / dot(v, v), v);
    return x;
  }

  /// A x, and `share` of that out of range.
  Vector rhs(const Vector& x, double share) const {
    Vector outside(matrix.rows);
    for (const Vector& w : left) outside = plus(outside, 1 / norm(w), w);
    const Vector inside = product_of(matrix, x);
    return plus(inside, share * norm(inside) / norm(outside), outside);
  }
};

Singular floating(const Entries& matrix) {
  const std::vector<Vector> ones{Vector(matrix.rows, 1)};
  return {matrix, ones, ones};
}

/// Floating bodies of several sizes, a held one and an empty row, numbered at random.
Singular archipelago(unsigned seed) {
  const std::pair<Entries, bool> islands[] = {
      {neumann(13), true},      {grid(6), false},     {strip({40, 1, 3, 1, 0, 0, false}), true},
      {from_rows({{0}}), true}, {identity(3), false}, {strip({2, 1, 1, 1, 0, 0, false}), true}};
  Singular all{identity(0), {}, {}};
  for (const auto& island : islands) all.matrix = side_by_side(all.matrix, island.first);
  std::vector<int> places(all.matrix.rows);
  std::iota(places.begin(), places.end(), 0);
  if (seed > 0) std::shuffle(places.begin(), places.end(), std::mt19937(seed));
  all.matrix = renumbered(all.matrix, places);
  int row = 0;
  for (const auto& [island, floats] : islands) {
    Vector ones(all.matrix.rows);
    for (int i = 0; i < island.rows; ++i) ones[places[row++]] = 1;
    if (floats) all.right.push_back(ones);
  }
  all.left = all.right;
  return all;
}

testing::AssertionResult is_least_squares(const Answer& answer, const Singular& system,
                                          const Vector& x, double share, double bound = 1e-5) {
  const double error = relative_error(answer.x, x);
  const double residual = relative_residual(system.matrix, system.rhs(x, share), answer.x);
  if (answer.reason == StopReason::inconsistent && error <= bound &&
      std::abs(answer.out_of_range * std::hypot(1, share) / share - 1) < 1e-2 &&
      std::abs(answer.relative_residual / residual - 1) < 1e-2) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << story_of(answer) << "; recomputed " << residual << ", error " << error
         << ", out of range " << answer.out_of_range;
}

TEST(SingularAcrossRanks, EveryMethodGivesTheLeastSquaresXAsFastAsAConsistentOne) {
  const Singular system = floating(neumann(16));
  const Rig rig(system.matrix);
  const Vector x = system.least_x(1);
  for (const Method method : all_methods) {
    for (const P preconditioner : built_in) {
      const Options options{method, preconditioner};
      const Answer consistent = rig.solve(options, system.rhs(x, 0), Vector(x.size(), 5));
      EXPECT_TRUE(finds(consistent, x, 1e-5));
      for (const double share : {1e-6, 3.0}) {
        const Answer answer = rig.solve(options, system.rhs(x, share));
        EXPECT_TRUE(is_least_squares(answer, system, x, share));
        EXPECT_LE(all_iterations(answer), 2 * all_iterations(consistent)) << story_of(answer);
      }
    }
  }
}

TEST(SingularAcrossRanks, APartOutOfRangeThatIsWithinTheToleranceIsNoFailure) {
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Singular system = floating(neumann(12));
    const Vector x = system.least_x(2, is_complex);
    const Vector b = system.rhs(x, 3e-5);
    const Answer answer = solve(system.matrix, {Method::automatic, P::automatic, 1e-4}, b);
    EXPECT_TRUE(solves(answer, system.matrix, b, 1e-4)) << name;
    const Answer least = solve(system.matrix, {}, system.rhs(x, 0.1));
    EXPECT_TRUE(is_least_squares(least, system, x, 0.1, 1000 * tolerance)) << name;
  }
}

TEST(SingularAcrossRanks, EachFloatingComponentHasItsOwnNullVector) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Singular system = archipelago(seed);
    const Vector x = system.least_x(seed);
    const Rig rig(system.matrix);
    Solver solver(rig.matrix());
    EXPECT_TRUE(finds(rig.solve(solver, system.rhs(x, 0)), x, 1e-5)) << seed;
    EXPECT_TRUE(is_least_squares(rig.solve(solver, system.rhs(x, 0.2)), system, x, 0.2)) << seed;
  }
}

TEST(SingularAcrossRanks, AllOfBMayBeOutOfRange) {
  const Answer answer = Rig(neumann(6)).solve({}, Vector(36, 0.3), random_vector(36, 3));
  EXPECT_EQ(answer.reason, StopReason::inconsistent) << story_of(answer);
  EXPECT_LT(norm(answer.x), 1e-12);
  EXPECT_NE(explain(answer).find("1.00e+00"), std::string::npos) << explain(answer);
}

TEST(SingularAcrossRanks, StoredZerosJoinNothingAndNewValuesMayHoldTheBody) {
  constexpr int width = 5;
  Singular lanes{strip({4, width, 0, 1, 0, 0, false}), {}, {}};
  for (int lane = 0; lane < 4; ++lane) {
    std::fill_n(lanes.right.emplace_back(lanes.matrix.rows).begin() + lane * width, width, 1);
  }
  lanes.left = lanes.right;
  const Rig rig(lanes.matrix);
  Solver solver(rig.matrix());
  const Vector x = lanes.least_x(4);
  const Vector b = plus(lanes.rhs(x, 0), 0.5, lanes.left[2]);
  EXPECT_LT(relative_error(rig.solve(solver, b).x, x), 1e-6);
  const Entries held = strip({4, width});
  solver.update_values(rig.own_values(held));
  EXPECT_TRUE(finds(rig.solve(solver, b), dense_solve(held, b), 1e-6));
}

TEST(SingularAcrossRanks, TheLeftNullVectorOfAnUnsymmetricMatrixIsSolvedFor) {
  // Along the wind the left null vector falls by 1 + wind from each point to the next.
  constexpr double wind = 0.3;
  Singular system = floating(strip({12, 6, 1, 1, wind, 0, false}));
  for (int row = 0; row < system.matrix.rows; ++row) {
    const int upstream = row / 6;
    system.left[0][row] = std::pow(1 + wind, -upstream);
  }
  const Rig rig(system.matrix);
  const Vector x = system.least_x(5);
  const Answer consistent = rig.solve({}, system.rhs(x, 0));
  EXPECT_TRUE(finds(consistent, x, 1e-5));
  EXPECT_TRUE(consistent.abandoned.empty());
  EXPECT_TRUE(is_least_squares(rig.solve({}, system.rhs(x, 0.01)), system, x, 0.01));
}

TEST(SingularAcrossRanks, AnEdgeThatOnlyOneSideStoresStillGroundsABody) {
  // The last row holds the first body, and does not appear in its rows.
  const Entries matrix = from_rows(
      {{1, -1, 0, 0, 0}, {-1, 1, 0, 0, 0}, {0, 0, 1, -1, 0}, {0, 0, -1, 1, 0}, {-1, 0, 0, 0, 2}});
  const Vector b{1, -1, 2, -2, 3};
  const Answer answer = Rig(matrix).solve({}, b);
  EXPECT_TRUE(solves(answer, matrix, b));
  EXPECT_LT(std::abs(answer.x[2] - 1.0) + std::abs(answer.x[3] + 1.0), 1e-6);
}

/// Its null vector alternates in sign and size, so that only the caller knows it.
Singular disguised() {
  Singular system = floating(neumann(12));
  for (std::size_t row = 0; row < system.right[0].size(); ++row)
    system.right[0][row] = row % 3 == 0 ? -2 : 1;
  const Vector& v = system.right[0];
  system.matrix = changed(system.matrix, [&](int row, int column, Complex value) {
    return value / v[row] / v[column];
  });
  system.left = system.right;
  return system;
}

TEST(SingularAcrossRanks, TheCallerMayDeclareANullSpace) {
  const Singular system = disguised();
  const Rig rig(system.matrix);
  const Vector x = system.least_x(6);
  const MatrixFree<double> product{world(), rig.matrix().rows(), rig.map_of(system.matrix)};
  Solver<double> solvers[] = {Solver(rig.matrix()), Solver(product)};
  for (Solver<double>& solver : solvers) {
    solver.set_null_space(
        {rig.own(system.right[0]), rig.own(plus(system.right[0], 2, system.right[0]))});
    EXPECT_TRUE(is_least_squares(rig.solve(solver, system.rhs(x, 0.5)), system, x, 0.5));
    EXPECT_TRUE(finds(rig.solve(solver, system.rhs(x, 0), system.right[0]), x, 1e-5));
  }
}

TEST(SingularAcrossRanks, AMatrixFreeOperatorMayDeclareItsLeftNullSpaceToo) {
  Singular system = floating(neumann(8));
  for (int row = 0; row < 64; row += 3) system.left[0][row] = 0.5;
  system.matrix = changed(system.matrix,
                          [&](int row, int, Complex value) { return value / system.left[0][row]; });
  const Rig rig(system.matrix);
  Solver solver(MatrixFree<double>{world(), rig.matrix().rows(), rig.map_of(system.matrix)});
  solver.set_null_space({rig.own(system.right[0])}, {rig.own(system.left[0])});
  const Vector x = system.least_x(7);
  EXPECT_TRUE(is_least_squares(rig.solve(solver, system.rhs(x, 0.5)), system, x, 0.5));
}

TEST(SingularAcrossRanks, BadNullVectorsAreNamedOnEveryRank) {
  const Entries matrix = grid(4);
  const Rig rig(matrix);
  Solver solver(rig.matrix());
  const Vector b = random_vector(matrix.rows, 8);
  Vector bad = b;
  bad[15] = std::nan("");
  const auto longer =
      on_device(std::vector<double>(rig.matrix().rows() + (world().rank() == 0), 1));
  EXPECT_TRUE(refuses([&] { solver.set_null_space({rig.own(bad)}); }, "NaN"));
  EXPECT_TRUE(refuses([&] { solver.set_null_space({rig.own(Vector(16))}); }, "zeros"));
  EXPECT_TRUE(refuses([&] { solver.set_null_space({longer}); }, "elements"));
  EXPECT_TRUE(refuses([&] { solver.set_null_space({}, {rig.own(b)}); }, "as many"));
  solver.set_null_space({rig.own(b)});
  EXPECT_TRUE(refuses([&] { rig.solve(solver, b); }, "no null vector"));
  solver.set_null_space({});
  EXPECT_TRUE(finds(rig.solve(solver, b), dense_solve(matrix, b), 1e-6));
}

TEST(SingularAcrossRanks, WithNoKnownNullVectorTheVerdictIsStillSingular) {
  for (const Entries& matrix : {from_rows({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}), disguised().matrix,
                                from_rows({{2, 1, 0}, {0, 0, 0}, {0, 1, 3}}), curl_curl(6, 0)}) {
    const Answer answer = Rig(matrix).solve({}, random_vector(matrix.rows, 9));
    EXPECT_EQ(answer.reason, StopReason::singular) << story_of(answer);
    EXPECT_LT(all_iterations(answer), 2000) << story_of(answer);
    const Vector b = product_of(matrix, random_vector(matrix.rows, 10));
    EXPECT_TRUE(solves(Rig(matrix).solve({}, b), matrix, b));
  }
}

}  // namespace
}  // namespace polychrome::test
