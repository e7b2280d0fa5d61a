#include <cmath>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

struct System {
  explicit System(const serial::Matrix& rows)
      : whole(rows),
        spread(rows),
        matrix(spread.by_level()),
        cg(std::make_shared<OrderedMatrix<double>>(matrix)),
        x(matrix.make_vector()) {}

  Result solve(const serial::Vector& b, const Stopping& stopping = {},
               const Preconditioner<double>* preconditioner = nullptr) {
    Kokkos::deep_copy(x, 0.0);
    return cg.solve(spread.ordered(matrix, b), x, preconditioner, stopping);
  }

  /// All ranks' rows of x.
  serial::Vector answer() const {
    serial::Vector values(whole.size());
    const auto own = on_host(matrix.to_natural(x));
    std::copy(own.begin(), own.end(), values.begin() + spread.starts[world().rank()]);
    world().reduce(Reduction::sum, values.data(), static_cast<int>(values.size()));
    return values;
  }

  double true_residual(const serial::Vector& b) const {
    const auto r = serial::residual(whole, b, answer());
    return std::sqrt(serial::dot(r, r) / serial::dot(b, b));
  }

  serial::Matrix whole;
  Spread spread;
  OrderedMatrix<double> matrix;
  ConjugateGradient<double> cg;
  Array<double> x;
};

serial::Matrix definite_matrix(int rows, unsigned seed) {
  return serial::random_matrix(rows, serial::Symmetry::symmetric, seed);
}

/// Its condition number grows with the square of the size, and CG needs half as many iterations.
serial::Matrix laplacian(int rows) {
  serial::Matrix matrix = serial::diagonal_matrix(serial::Vector(rows, 2));
  for (int row = 1; row < rows; ++row) {
    matrix[row].emplace_back(row - 1, -1);
    matrix[row - 1].emplace_back(row, -1);
  }
  return matrix;
}

TEST(CgAcrossRanks, AgreesWithADenseSolve) {
  for (const unsigned seed : {1, 2, 3}) {
    System system(definite_matrix(150, seed));
    const SymmetricGaussSeidel<double> smoother(system.matrix);
    const auto b = serial::random_vector(150, seed);
    const Result plain = system.solve(b, {1e-12});
    EXPECT_TRUE(plain.converged());
    EXPECT_TRUE(are_close(system.answer(), serial::dense_solve(system.whole, b), 1e-10));
    const Result smoothed = system.solve(b, {1e-12}, &smoother);
    EXPECT_TRUE(smoothed.converged());
    EXPECT_TRUE(are_close(system.answer(), serial::dense_solve(system.whole, b), 1e-10));
    EXPECT_LT(smoothed.iterations, plain.iterations);
    EXPECT_NEAR(smoothed.relative_residual, system.true_residual(b), 1e-14);
  }
}

// 140 iterations go twice round the ring of scalars.
TEST(CgAcrossRanks, TakesTheTextbookSteps) {
  System system(laplacian(400));
  const auto b = serial::random_vector(400, 1);
  serial::Vector x(400);
  serial::Vector r = b;
  serial::Vector p = b;
  serial::Vector history;
  while (history.size() < 140) {
    const auto q = serial::multiply(system.whole, p);
    const double before = serial::dot(r, r);
    const double alpha = before / serial::dot(p, q);
    for (int i = 0; i < 400; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    const double after = serial::dot(r, r);
    for (int i = 0; i < 400; ++i) p[i] = r[i] + after / before * p[i];
    history.push_back(std::sqrt(after / serial::dot(b, b)));
  }
  const Result result = system.solve(b, {0, 140});
  EXPECT_EQ(result.reason, StopReason::iteration_limit);
  EXPECT_TRUE(are_close(result.history, history, 1e-9));
  EXPECT_TRUE(are_close(system.answer(), x, 1e-9));
}

TEST(CgAcrossRanks, StopsAtTheFirstIterationThatMeetsTheTolerance) {
  System system(definite_matrix(500, 1));
  const auto b = serial::random_vector(500, 1);
  const auto history = system.solve(b, {0, 30, ResidualTest::recurrence}).history;
  const Result result = system.solve(b, {history[24] * 1.000001, 100, ResidualTest::recurrence});
  EXPECT_EQ(result.reason, StopReason::recurrence_met_tolerance);
  EXPECT_EQ(result.history, serial::Vector(history.begin(), history.begin() + 25));
  EXPECT_NEAR(system.true_residual(b), history[24], 1e-12);
}

TEST(CgAcrossRanks, SolvesTrivialSystemsAtOnce) {
  System identity(serial::diagonal_matrix(serial::Vector(50, 1)));
  const serial::Vector b(50, 3);
  // With no tolerance, many iterations are queued behind the one that ends the solve.
  for (const double tolerance : {1e-8, 0.0}) {
    const Result result = identity.solve(b, {tolerance});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.iterations, 1);
    EXPECT_TRUE(are_close(identity.answer(), b));
  }
  const auto ordered_b = identity.spread.ordered(identity.matrix, b);
  EXPECT_EQ(identity.cg.solve(ordered_b, identity.x, nullptr).iterations, 0);
  EXPECT_TRUE(identity.cg.solve(identity.matrix.make_vector(), identity.x, nullptr).converged());
  EXPECT_EQ(identity.answer(), serial::Vector(50));
  EXPECT_TRUE(System({}).solve({}).converged());
}

TEST(CgAcrossRanks, DoesNotClaimWhatOnlyTheRecurrenceReached) {
  System system(laplacian(200));
  const auto b = serial::random_vector(200, 1);
  const Result result = system.solve(b, {1e-15});
  EXPECT_EQ(result.reason, StopReason::stagnated);
  EXPECT_GT(result.relative_residual, 1e-15);
  EXPECT_LT(system.true_residual(b), 1e-10);
}

TEST(CgAcrossRanks, SaysWhyItCannotGoOn) {
  System indefinite(serial::diagonal_matrix({1, -3, 1}));
  EXPECT_EQ(indefinite.solve({1, 1, 1}).reason, StopReason::indefinite);
  EXPECT_EQ(indefinite.solve({1, std::nan(""), 1}).reason, StopReason::not_finite);
  EXPECT_TRUE(refuses([&] { indefinite.solve({1, 1, 1}, {-1}); }, "tolerance"));
}

TEST(CgAcrossRanks, RepeatsBitForBitAndAllocatesNothing) {
  System system(definite_matrix(3000, 1));
  const SymmetricGaussSeidel<double> smoother(system.matrix);
  const auto b = system.spread.ordered(system.matrix, serial::random_vector(3000, 1));
  const Result first = system.cg.solve(b, system.x, &smoother);
  const auto first_answer = system.answer();
  Kokkos::deep_copy(system.x, 0.0);
  Result second;
  EXPECT_EQ(allocations_during([&] { second = system.cg.solve(b, system.x, &smoother); }).count, 0);
  EXPECT_EQ(second.history, first.history);
  EXPECT_EQ(system.answer(), first_answer);
}

}  // namespace
}  // namespace polychrome::test
