#include <algorithm>
#include <cmath>
#include <tuple>

#include <polychrome/krylov/monitor.hpp>

#include "system.hpp"

namespace polychrome::test {
namespace {

using textbook::diagonal_matrix;
using textbook::distance;
using textbook::laplacian;
using textbook::Vector;

const ScalarType scalar_types[] = {scalar_type<double>("double"), scalar_type<float>("float"),
                                   scalar_type<Kokkos::complex<double>>("complex_double"),
                                   scalar_type<Kokkos::complex<float>>("complex_float")};
constexpr const char* method_names[] = {"cg", "gmres", "bicgstab"};

std::unique_ptr<System> make_system(const textbook::Matrix& matrix, Krylov method, int restart = 30,
                                    const ScalarType& type = scalar_types[0]) {
  auto system = type.make(matrix);
  system->use_method(method, restart);
  return system;
}

double true_residual(const textbook::Matrix& matrix, const Vector& b, const Vector& x) {
  return distance(textbook::multiply(matrix, x), b);
}

bool is_all_finite(const Vector& x) {
  return std::isfinite(textbook::dot(x, x).real());
}

Stopping giving_up_early(double tolerance, int max_iterations) {
  Stopping stopping{tolerance, max_iterations};
  stopping.give_up_early = true;
  return stopping;
}

class MethodAcrossRanks : public testing::TestWithParam<std::tuple<int, int>> {
 protected:
  std::unique_ptr<System> system_of(const textbook::Matrix& matrix, int restart = 30) const {
    return make_system(matrix, method, restart, type);
  }
  /// As general as the method allows.
  textbook::Matrix random_matrix(int rows, unsigned seed = 1) const {
    return textbook::random_matrix(rows, method == Krylov::cg, type.is_complex, seed);
  }
  Vector random_vector(int size, unsigned seed = 1) const {
    return textbook::random_vector(size, type.is_complex, seed);
  }

  Krylov method = static_cast<Krylov>(std::get<0>(GetParam()));
  ScalarType type = scalar_types[std::get<1>(GetParam())];
  double tolerance = 100 * type.epsilon;
};

INSTANTIATE_TEST_SUITE_P(Each, MethodAcrossRanks,
                         testing::Combine(testing::Range(0, 3), testing::Range(0, 4)),
                         [](const auto& named) {
                           return message(method_names[std::get<0>(named.param)], "_",
                                          scalar_types[std::get<1>(named.param)].name);
                         });

TEST_P(MethodAcrossRanks, AgreesWithADenseSolve) {
  for (const int rows : {3, 45}) {
    const auto matrix = random_matrix(rows, rows);
    const auto b = random_vector(rows);
    const auto exact = textbook::dense_solve(matrix, b);
    const auto system = system_of(matrix, 9);
    const auto iterations = [&] {
      const Result result = system->solve(b, {tolerance}, random_vector(rows, 2));
      EXPECT_TRUE(result.converged()) << name_of(result.reason);
      EXPECT_LT(distance(system->answer, exact), 20 * tolerance);
      EXPECT_NEAR(result.relative_residual, true_residual(matrix, b, system->answer),
                  4 * type.epsilon);
      return result.iterations;
    };
    const int plain = iterations();
    system->use_jacobi();
    EXPECT_TRUE(iterations() < plain || rows == 3);
    if (method != Krylov::cg) continue;
    system->use_chebyshev(4);
    EXPECT_TRUE(iterations() < plain || rows == 3);
  }
}

TEST_P(MethodAcrossRanks, TakesTheTextbookSteps) {
  constexpr int rows = 600;
  constexpr int restart = 5;
  const int steps = method == Krylov::bicgstab ? 3 : 7;
  const auto matrix = random_matrix(rows);
  const auto b = random_vector(rows);
  const auto system = system_of(matrix, restart);
  for (const bool preconditioned : {false, true}) {
    if (preconditioned) system->use_jacobi();
    const auto m = [&](const Vector& r) {
      return preconditioned ? textbook::jacobi(matrix, r) : r;
    };
    const auto iterates = method == Krylov::cg      ? textbook::cg(matrix, m, b, steps)
                          : method == Krylov::gmres ? textbook::gmres(matrix, m, b, steps, restart)
                                                    : textbook::bicgstab(matrix, m, b, steps);
    const Result result = system->solve(b, {0, steps});
    EXPECT_EQ(result.reason, StopReason::iteration_limit);
    ASSERT_EQ(result.iterations, steps);
    for (int k = 0; k < steps; ++k) {
      EXPECT_NEAR(result.history[k], true_residual(matrix, b, iterates[k]), tolerance) << k;
    }
    EXPECT_LT(distance(system->answer, iterates.back()), tolerance);
  }
}

TEST_P(MethodAcrossRanks, StopsAtTheFirstIterationThatMeetsTheTolerance) {
  const auto system = system_of(random_matrix(60));
  const auto b = random_vector(60);
  const Result longer = system->solve(b, {0, 6, ResidualTest::recurrence});
  const Vector sixth = system->answer;
  std::vector<double> seen;
  Stopping stopping{longer.history.back() * 1.000001, 100, ResidualTest::recurrence};
  stopping.on_progress = [&](int iteration, double residual) {
    seen.push_back(residual);
    EXPECT_EQ(static_cast<std::size_t>(iteration), seen.size());
  };
  const Result result = system->solve(b, stopping);
  EXPECT_EQ(result.reason, StopReason::recurrence_met_tolerance);
  EXPECT_EQ(result.history, longer.history);
  EXPECT_EQ(seen, longer.history);
  EXPECT_EQ(system->answer, sixth);
}

TEST_P(MethodAcrossRanks, SolvesTrivialSystemsAtOnce) {
  const auto identity = system_of(diagonal_matrix(Vector(64, 1)));
  const Vector b(64, 2);
  // With no tolerance, many iterations are queued behind the one that ends the solve.
  for (const double wanted : {tolerance, 0.0}) {
    const Result result = identity->solve(b, {wanted});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.iterations, 1);
    EXPECT_EQ(identity->answer, b);
  }
  for (const Vector& rhs : {b, Vector(64)}) {
    const Result result = identity->solve(rhs, {tolerance}, b);
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.iterations, 0);
    EXPECT_EQ(result.relative_residual, 0);
    EXPECT_EQ(identity->answer, rhs);
  }
  EXPECT_TRUE(system_of({})->solve({}, {tolerance}).converged());
}

TEST_P(MethodAcrossRanks, TakesTheSameStepsForAHugeOrTinyRightHandSide) {
  const auto system = system_of(random_matrix(30));
  const auto b = random_vector(30);
  const Result plain = system->solve(b, {tolerance});
  const Vector answer = system->answer;
  const double far = type.epsilon < 1e-10 ? 0x1p800 : 0x1p80;
  for (const double scale : {far, 1 / far}) {
    const Result result = system->solve(textbook::scaled(scale, b), {tolerance});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.history, plain.history);
    EXPECT_EQ(result.rhs_norm, scale * plain.rhs_norm);
    EXPECT_EQ(system->answer, textbook::scaled(scale, answer));
  }
}

TEST_P(MethodAcrossRanks, SoonGivesUpAToleranceThatOnlyTheRecurrenceCanMeet) {
  const auto matrix = random_matrix(40);
  const auto b = random_vector(40);
  const auto system = system_of(matrix, 8);
  system->use_jacobi();
  for (const double wanted : {type.epsilon / 100, 0.0}) {
    const Result result = system->solve(b, {wanted});
    EXPECT_EQ(result.reason, StopReason::stagnated);
    EXPECT_LT(result.iterations, 200);
    EXPECT_GT(result.relative_residual, wanted);
    EXPECT_LT(true_residual(matrix, b, system->answer), 10 * type.epsilon);
  }
}

TEST_P(MethodAcrossRanks, LeavesXFiniteWhenItFailsAndSolvesAgainAfterwards) {
  const auto singular = system_of(diagonal_matrix({1, 2, 0}));
  const Vector guess{1, 2, 3};
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    EXPECT_EQ(singular->solve({1, bad, 1}, {tolerance}, guess).reason, StopReason::not_finite);
    EXPECT_EQ(singular->answer, guess);
  }
  EXPECT_EQ(singular->solve({0, 0, 1}, {tolerance}).reason,
            method == Krylov::cg ? StopReason::indefinite : StopReason::breakdown);
  EXPECT_EQ(singular->answer, Vector(3));
  EXPECT_FALSE(singular->solve({1, 1, 1}, {tolerance, 200}).converged());
  EXPECT_TRUE(is_all_finite(singular->answer));
  EXPECT_TRUE(singular->solve({1, 2, 0}, {tolerance}).converged());

  const double huge = type.epsilon < 1e-10 ? 1e308 : 1e38;
  const auto overflowing = system_of(diagonal_matrix({1, huge, 1}));
  EXPECT_EQ(overflowing->solve({8, 8, 8}, {tolerance}).reason, StopReason::not_finite);
  EXPECT_EQ(overflowing->answer, Vector(3));
  EXPECT_TRUE(overflowing->solve({1, 0, 1}, {tolerance}).converged());
}

// It takes enough iterations for a GPU to replay them.
TEST_P(MethodAcrossRanks, RepeatsBitForBitWhetherTimedOrNotAndAllocatesNothing) {
  const auto system = system_of(laplacian(150, 4), 2);
  system->use_jacobi();
  const auto b = random_vector(600);
  Stopping stopping{0, 24, ResidualTest::recurrence};
  const Result sampled = system->solve(b, stopping);
  const Vector answer = system->answer;
  stopping.exact_times = true;
  const Result timed = system->solve(b, stopping);
  EXPECT_EQ(system->allocations, 0);
  EXPECT_EQ(timed.iterations, 24);
  EXPECT_EQ(timed.history, sampled.history);
  EXPECT_EQ(system->answer, answer);
  for (const SolveTimes& times : {sampled.seconds, timed.seconds}) {
    EXPECT_GT(std::min({times.preconditioner, times.matrix, times.dots, times.updates}), 0);
    EXPECT_LE(times.preconditioner + times.matrix + times.dots + times.updates, 1.01 * times.total);
  }
}

TEST(KrylovAcrossRanks, RefusesBadSettingsOnEveryRank) {
  const auto system = make_system(laplacian(3), Krylov::cg);
  const Vector b(3, 1);
  EXPECT_TRUE(refuses([&] { system->solve(b, {-1}); }, "tolerance"));
  EXPECT_TRUE(refuses([&] { system->solve(b, {1e-8, -1}); }, "max_iterations"));
  EXPECT_TRUE(refuses([&] { system->use_method(Krylov::gmres, 0); }, "restart must be 1 or more"));
  EXPECT_TRUE(refuses([&] { system->use_chebyshev(0); }, "degree must be 1 or more"));
  if (world().size() == 1) return;
  const int differing = 1 + world().rank();
  EXPECT_TRUE(refuses([&] { system->solve(b, {1e-8, differing}); }, "disagree"));
  EXPECT_TRUE(refuses([&] { system->use_method(Krylov::gmres, differing); }, "disagree"));
  EXPECT_TRUE(refuses([&] { system->use_chebyshev(differing); }, "disagree"));
}

// 140 iterations go twice round the ring of residuals.
TEST(CgAcrossRanks, KeepsTheWholeHistoryOfALongSolve) {
  const auto matrix = laplacian(300);
  const auto b = textbook::random_vector(300, false, 1);
  const auto iterates = textbook::cg(matrix, [](const Vector& r) { return r; }, b, 140);
  serial::Vector history;
  for (const Vector& x : iterates) history.push_back(true_residual(matrix, b, x));
  EXPECT_TRUE(
      are_close(make_system(matrix, Krylov::cg)->solve(b, {0, 140}).history, history, 1e-9));
}

TEST(CgAcrossRanks, TakesEitherSignButNotBoth) {
  const auto matrix = textbook::random_matrix(40, true, false, 1);
  const auto b = textbook::random_vector(40, false, 1);
  const auto positive = make_system(matrix, Krylov::cg);
  const auto negative = make_system(textbook::scaled(-1, matrix), Krylov::cg);
  const auto indefinite = make_system(diagonal_matrix({1, -3, 1, 2}), Krylov::cg);
  for (int round = 0; round < 2; ++round) {
    const Result result = negative->solve(b, {});
    EXPECT_TRUE(result.converged());
    EXPECT_EQ(result.history, positive->solve(b, {}).history);
    EXPECT_EQ(negative->answer, textbook::scaled(-1, positive->answer));
    for (System* system : {positive.get(), negative.get()}) system->use_chebyshev(3);
  }
  EXPECT_EQ(indefinite->solve({1, 1, 1, 1}, {}).reason, StopReason::indefinite);
  EXPECT_TRUE(is_all_finite(indefinite->answer));
}

// Without its correction, one pass of classical Gram-Schmidt stalls on these eigenvalues.
TEST(GmresAcrossRanks, StaysStableOnAnIllConditionedMatrix) {
  constexpr int rows = 60;
  Vector diagonal;
  for (int row = 0; row < rows; ++row) diagonal.emplace_back(std::pow(1e9, row / (rows - 1.0)));
  const auto system = make_system(diagonal_matrix(diagonal), Krylov::gmres, 1000);
  const Result result = system->solve(Vector(rows, 1), {1e-6, rows});
  EXPECT_TRUE(result.converged()) << result.relative_residual;
}

TEST(GmresAcrossRanks, AllowsThePreconditionerToChange) {
  const auto system = make_system(textbook::random_matrix(50, false, false, 1), Krylov::gmres);
  system->use_changing_preconditioner();
  const Result result = system->solve(textbook::random_vector(50, false, 1), {1e-30, 9});
  EXPECT_LT(result.relative_residual, 1e-2);
  EXPECT_NEAR(result.relative_residual, result.history.back(), 1e-14);
}

// On a cyclic shift, GMRES gains nothing until its last step.
TEST(GmresAcrossRanks, NoticesThatRestartsGainNothing) {
  textbook::Matrix shift(12);
  for (int row = 0; row < 12; ++row) shift[row][(row + 1) % 12] = 1;
  Vector b(12);
  b[0] = 1;
  EXPECT_TRUE(make_system(shift, Krylov::gmres, 12)->solve(b, {}).converged());
  const Result result = make_system(shift, Krylov::gmres, 5)->solve(b, {});
  EXPECT_EQ(result.reason, StopReason::stagnated);
  EXPECT_LE(result.iterations, 15);
}

TEST(BiCgStabAcrossRanks, RestartsAfterABreakdown) {
  // For the first, r . A r is zero. For the second, rho is zero after one step.
  const textbook::Matrix exchange{{{1, 1}}, {{0, 1}}};
  const textbook::Matrix triangular{{{0, 1}}, {{0, 1}, {1, 2}}, {{1, 1}, {2, 3}}};
  for (const auto& matrix : {exchange, triangular}) {
    Vector b(matrix.size());
    b[0] = 1;
    const auto system = make_system(matrix, Krylov::bicgstab);
    EXPECT_TRUE(system->solve(b, {}).converged());
    EXPECT_LT(distance(system->answer, textbook::dense_solve(matrix, b)), 1e-7);
  }
  // For a skew matrix, omega is always zero.
  const auto skew = make_system({{{1, 1}}, {{0, -1}}}, Krylov::bicgstab);
  EXPECT_EQ(skew->solve({1, 2}, {}).reason, StopReason::breakdown);
  EXPECT_TRUE(is_all_finite(skew->answer));
}

TEST(GivingUpAcrossRanks, DropsASlowGmresButNotACgOnItsPlateau) {
  const auto matrix = laplacian(500);
  const Vector b(500, 1);
  const Result slow = make_system(matrix, Krylov::gmres, 4)->solve(b, giving_up_early(1e-8, 10000));
  EXPECT_EQ(slow.reason, StopReason::too_slow);
  EXPECT_LT(slow.iterations, 100);
  const Result late = make_system(matrix, Krylov::cg)->solve(b, giving_up_early(1e-8, 260));
  EXPECT_TRUE(late.converged());
  EXPECT_GT(late.history.at(200), 1);
}

TEST(GivingUp, SparesAPoissonSolveThatNeedsNearlyAllItsIterations) {
  const auto system = scalar_types[0].make(laplacian(100, 100));
  for (const auto& [method, limit] : {std::pair{Krylov::cg, 200}, {Krylov::bicgstab, 180}}) {
    system->use_method(method, 0);
    const Result result = system->solve(Vector(10000, 1), giving_up_early(1e-8, limit));
    EXPECT_TRUE(result.converged()) << name_of(result.reason);
    EXPECT_GT(result.iterations, 110);
  }
}

TEST(GivingUp, JudgesByTheRecentRate) {
  const Stopping stopping = giving_up_early(1e-8, 10000);
  const auto iterations_allowed = [&](const std::function<double(int)>& residual) {
    Result result;
    Monitor monitor(stopping, {100, 0.2, 10}, 1000000, 1e-16, result);
    while (monitor.iterations_to_queue(true) > 0) monitor.record(residual(result.iterations));
    return result.iterations;
  };
  const auto hump = [](int k) { return k * std::exp(-k / 370.0) * (1 + k % 7); };
  EXPECT_EQ(iterations_allowed(hump), 10000);
  EXPECT_EQ(iterations_allowed([](int k) { return 1e-3 * (1 + k % 7); }), 2000);
  // A residual that does not even waver is given up soon after it goes flat.
  EXPECT_NEAR(iterations_allowed([](int k) { return std::max(std::pow(0.95, k), 2e-6); }), 360, 30);
}

TEST(StopReasons, HaveNamesAndSentences) {
  EXPECT_STREQ(name_of(StopReason::too_slow), "too_slow");
  EXPECT_NE(std::string(describe(StopReason::indefinite)).find("definite"), std::string::npos);
}

TEST(PolynomialsAcrossRanks, AgreeWithSerialVersionsBeforeAndAfterNewValues) {
  for (const ScalarType& type : scalar_types) {
    SCOPED_TRACE(type.name);
    const auto matrix = textbook::random_matrix(70, false, type.is_complex, 1);
    auto changed = matrix;
    for (int row = 0; row < 70; ++row) changed[row][row] += 3;
    const auto r = textbook::random_vector(70, type.is_complex, 1);
    const auto system = type.make(matrix);
    system->use_jacobi();
    EXPECT_LT(distance(system->precondition(r), textbook::jacobi(matrix, r)), 4 * type.epsilon);
    system->update_values(changed);
    EXPECT_LT(distance(system->precondition(r), textbook::jacobi(changed, r)), 4 * type.epsilon);
    for (const int degree : {1, 2, 5}) {
      const auto [lowest, highest] = system->use_chebyshev(degree);
      const auto expected = textbook::chebyshev(changed, lowest, highest, degree, r);
      EXPECT_LT(distance(system->precondition(r), expected), 100 * type.epsilon);
    }
    system->update_values(matrix);
    const Vector updated = system->precondition(r);
    system->use_chebyshev(5);
    EXPECT_EQ(updated, system->precondition(r));
  }
}

// Scaling rows and columns alike leaves the eigenvalues of the Jacobi-scaled matrix as they are.
TEST(PolynomialsAcrossRanks, BoundTheEigenvaluesTightlyWhateverTheScaling) {
  auto matrix = laplacian(20);
  const double largest = 1 + std::cos(std::acos(-1.0) / 21);
  for (const double odd_scale : {1.0, 1000.0}) {
    for (int row = 0; row < 20; ++row) {
      for (auto& [column, value] : matrix[row]) value *= std::pow(odd_scale, row % 2 + column % 2);
    }
    const double highest = scalar_types[0].make(matrix)->use_chebyshev(3).second;
    EXPECT_GE(highest, largest);
    EXPECT_LE(highest, 1.01 * largest);
  }
  // Here the row that decides refers to another rank's column, if there is one.
  auto arrow = diagonal_matrix(Vector(20, 1));
  arrow[0][19] = arrow[19][0] = 0.75;
  EXPECT_EQ(scalar_types[0].make(arrow)->use_chebyshev(3).second, 1.75);
}

TEST(PolynomialsAcrossRanks, NameTheRowOfAZeroOrMissingDiagonal) {
  auto matrix = laplacian(20);
  const auto system = scalar_types[0].make(matrix);
  system->use_jacobi();
  matrix[17][17] = 0;
  EXPECT_TRUE(refuses([&] { system->update_values(matrix); }, "row 17 is zero or missing"));
  matrix[11].erase(11);
  const auto missing = scalar_types[0].make(matrix);
  EXPECT_TRUE(refuses([&] { missing->use_jacobi(); }, "row 11 is zero or missing"));
  EXPECT_TRUE(refuses([&] { missing->use_chebyshev(2); }, "row 11 is zero or missing"));
}

}  // namespace
}  // namespace polychrome::test
