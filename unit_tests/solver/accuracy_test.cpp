// Under the default tolerance x is accurate, and the verdict and the estimate tell the truth.
#include <cmath>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

Entries with_columns_scaled(const Entries& matrix, double decades) {
  const Vector powers = random_vector(matrix.rows, 3);
  return changed(matrix, [&](int, int column, Complex value) {
    return value * std::pow(10.0, decades * powers[column].real());
  });
}

/// Every seventh row of points is held to the next by almost nothing.
Entries weakly_linked(double link) {
  constexpr int side = 21;
  const auto is_cut = [](int row, int column) { return row / side / 7 != column / side / 7; };
  return changed(neumann(side), [&](int row, int column, Complex value) {
    if (row != column) return is_cut(row, column) ? link * value : value;
    const bool has_cut = (row >= side && is_cut(row, row - side)) ||
                         (row + side < side * side && is_cut(row, row + side));
    return value + (has_cut ? link - 1 : 0) + (row < side ? 1.0 : 0.0);
  });
}

TEST(AccuracyAcrossRanks, ModesThatLeaveNoTraceInTheResidualAreFound) {
  int misled = 0;
  for (const Entries& matrix :
       {curl_curl(40, 1e-9), weakly_linked(1e-9), with_columns_scaled(grid(15, 4, -0.5, -1.5), 5),
        with_columns_scaled(saddle_point(12), 4), scaled_and_shifted(neumann(20), 1, 1e-10),
        bending(300)}) {
    Vector x = random_vector(matrix.rows, 1);
    for (Complex& value : x) value += 1;
    const Vector b = product_of(matrix, x);
    const Rig rig(matrix);
    const Answer answer = rig.solve({}, b);
    EXPECT_TRUE(finds(answer, x, 1e-4)) << matrix.rows;
    EXPECT_LT(relative_error(answer.x, x), 30 * answer.error_estimate) << matrix.rows;
    const Answer by_residual = rig.solve({Method::automatic, P::automatic, 1e-8}, b);
    EXPECT_TRUE(solves(by_residual, matrix, b));
    misled += relative_error(by_residual.x, x) > 1e-4 ? 1 : 0;
  }
  EXPECT_GE(misled, 3);
}

TEST(AccuracyAcrossRanks, RefinementGoesPastTheRoundingOfTheResidual) {
  // The condition number is 2^45, and b = A x is exact.
  for (const Complex unit : {Complex(1), Complex(1, 2)}) {
    const Entries matrix =
        changed(curl_curl(5, 0x1p-42), [&](int, int, Complex value) { return unit * value; });
    Vector x(matrix.rows);
    for (int row = 0; row < matrix.rows; ++row) x[row] = row * row % 7 - 2;
    const Answer answer =
        flavours[unit.imag() == 0 ? 1 : 3].solve(matrix, {}, product_of(matrix, x));
    EXPECT_TRUE(finds(answer, x, 1e-9));
  }
}

TEST(AccuracyAcrossRanks, WhereFactorsAreNotAllowedItIteratesFurther) {
  const Entries matrix = curl_curl(40, 1e-9);
  const Vector x = random_vector(matrix.rows, 2);
  const Rig rig(matrix);
  Solver solver(rig.matrix(), {Method::cg, P::jacobi});
  int last_told = 0;
  solver.on_progress([&](int iteration, double) { EXPECT_EQ(iteration, ++last_told); });
  const Answer answer = rig.solve(solver, product_of(matrix, x));
  EXPECT_TRUE(finds(answer, x, 1e-4));
  EXPECT_EQ(last_told, answer.iterations);
  EXPECT_EQ(answer.history.size(), static_cast<std::size_t>(answer.iterations));
}

TEST(AccuracyAcrossRanks, AWellConditionedSystemTakesNoMoreIterationsAndHasAFairEstimate) {
  for (const Entries& matrix : {grid(30), grid(30, 4, -0.7, -1.3), random_sparse(400, 3)}) {
    const Vector x = random_vector(matrix.rows, 4);
    const Vector b = product_of(matrix, x);
    const Rig rig(matrix);
    for (const Method method : {Method::automatic, Method::gmres}) {
      for (const P preconditioner : {P::automatic, P::jacobi, P::amg}) {
        const Answer answer = rig.solve({method, preconditioner}, b);
        EXPECT_EQ(all_iterations(answer),
                  all_iterations(rig.solve({method, preconditioner, 1e-8}, b)));
        EXPECT_NEAR(std::log10(answer.error_estimate / relative_error(answer.x, x)), 0, 1.3)
            << story_of(answer);
      }
    }
  }
}

TEST(AccuracyAcrossRanks, AnAccurateXAtTheRoundingLimitSucceedsUnlessAToleranceIsNamed) {
  constexpr int size = 600;
  const Entries matrix = bending(size);
  // The fourth difference of this quartic is 24, and it is zero at two points past either end.
  Vector x(size);
  for (int i = 0; i < size; ++i) x[i] = (i + 1.0) * (i + 2) * (i - size) * (i - size - 1) / 240;
  const Vector b(size, 0.1);
  const Rig rig(matrix);
  const Answer answer = rig.solve({}, b);
  EXPECT_EQ(answer.reason, StopReason::rounding_limit) << story_of(answer);
  EXPECT_TRUE(finds(answer, x, 1e-6));
  EXPECT_FALSE(answer.converged());
  EXPECT_GT(relative_residual(matrix, b, answer.x), 1e-8);
  const Answer bound = rig.solve({Method::automatic, P::automatic, 1e-8}, b);
  EXPECT_EQ(bound.reason, StopReason::stagnated) << story_of(bound);
  EXPECT_FALSE(bound.succeeded());
}

TEST(AccuracyAcrossRanks, AMatrixTooIllConditionedForItsPrecisionBlamesThat) {
  const Answer answer = Rig<float>(bending(1000)).solve({}, Vector(1000, 0.1));
  EXPECT_EQ(answer.reason, StopReason::stagnated) << story_of(answer);
  EXPECT_GT(answer.error_estimate, 1e-2);
}

TEST(AccuracyAcrossRanks, ConjugateGradientsNameAnUnsymmetricMatrixAtOnce) {
  for (const Entries& matrix :
       {from_rows({{4, 1, 0, 2}, {-2, 5, 1, 0}, {0, 3, 6, 1}, {1, 0, -3, 4}}),
        grid(30, 4, -0.5, -1.5)}) {
    const Answer answer = Rig(matrix).solve({Method::cg}, random_vector(matrix.rows, 5));
    EXPECT_EQ(answer.reason, StopReason::not_hermitian);
    EXPECT_EQ(all_iterations(answer), 0);
    EXPECT_NE(explain(answer).find("symmetric"), std::string::npos);
  }
}

TEST(AccuracyAcrossRanks, ConjugateGradientsStillTakeDirichletRowsWhoseColumnsStay) {
  const Entries matrix = with_fixed_rows(grid(12), 12);
  Vector b = random_vector(matrix.rows, 6);
  for (int row = 0; row < matrix.rows; row += 12) b[row] = 0;
  EXPECT_TRUE(finds(Rig(matrix).solve({Method::cg}, b), dense_solve(matrix, b), 1e-6));
}

}  // namespace
}  // namespace polychrome::test
