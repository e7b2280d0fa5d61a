#include <cmath>
#include <stdexcept>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

TEST(SolverAcrossRanks, EveryMethodAndPreconditionerAgreesWithADenseSolve) {
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Complex east(-0.8, is_complex ? 0.5 : 0);
    const Entries hermitian = grid(5, 4.5, east, std::conj(east));
    const Entries general = grid(5, 4.5, east, -1.2);
    const Vector b = random_vector(hermitian.rows, 2, is_complex);
    for (const Method method : all_methods) {
      for (const P preconditioner : built_in) {
        SCOPED_TRACE(message(name, " ", name_of(method), " ", name_of(preconditioner)));
        const Entries& matrix =
            method == Method::cg || preconditioner == P::ic0 ? hermitian : general;
        const Answer answer = solve(matrix, {method, preconditioner}, b);
        EXPECT_TRUE(solves(answer, matrix, b, tolerance));
        EXPECT_LT(relative_error(answer.x, dense_solve(matrix, b)), 20 * tolerance);
        EXPECT_EQ(names_of(answer), name_of(method) + "+" + name_of(preconditioner));
      }
    }
  }
}

TEST(SolverAcrossRanks, StorageChangesOnlyTheRoundingOfThePreconditioner) {
  const Entries matrix = grid(20, 4.3, -0.9, -0.9);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 2);
  for (const P preconditioner : {P::symgs, P::ssor, P::ilu0, P::ic0}) {
    Options options{Method::cg, preconditioner, 1e-13};
    const Answer full = rig.solve(options, b);
    set_option(options, "column_storage", "narrow");
    set_option(options, "compressible_memory", "true");
    EXPECT_NEAR(rig.solve(options, b).history.at(0) / full.history.at(0), 1, 1e-13);
    set_option(options, "preconditioner_precision", "single");
    const Answer single = rig.solve(options, b);
    EXPECT_TRUE(solves(single, matrix, b, 1e-13));
    EXPECT_NEAR(single.iterations, full.iterations, 1);
    EXPECT_GT(std::abs(single.history.at(0) / full.history.at(0) - 1), 1e-12);
  }
}

TEST(SolverAcrossRanks, PicksAMethodThatSuitsTheMatrix) {
  for (const auto& [name, is_complex, tolerance, solve] : flavours) {
    const Complex east(-0.8, is_complex ? 0.5 : 0);
    const Entries definite = grid(6, 4, east, std::conj(east));
    for (const auto& [matrix, expected] :
         {std::pair(definite, "cg+ic0"),
          {scaled_and_shifted(definite, -1, 0), "cg+ic0"},
          {stiffness(10), "cg+ic0"},
          {random_sparse(40, 3, is_complex), "bicgstab+ilu0"},
          {saddle_point(5), "gmres+ilut"},
          {with_rows_shuffled(random_sparse(40, 4, is_complex), 5), "gmres+ilut"}}) {
      const Vector b = random_vector(matrix.rows, 6, is_complex);
      const Answer answer = solve(matrix, {}, b);
      EXPECT_TRUE(solves(answer, matrix, b, tolerance)) << name;
      EXPECT_EQ(names_of(answer), expected) << name;
      EXPECT_TRUE(answer.abandoned.empty()) << name << story_of(answer);
    }
  }
}

TEST(SolverAcrossRanks, SolvesHardSystemsWithNoOptions) {
  expect_solved(badly_scaled(with_rows_shuffled(random_sparse(120, 7), 8), 5, 9));
  expect_solved(badly_scaled(saddle_point(8), 4, 10));
  expect_solved(badly_scaled(stiffness(20), 3, 11));
  expect_solved(grid(12, 4, 9, -11));
  expect_solved(neumann(8));
  expect_solved(from_rows({{2, 1, 0}, {0, 0, 0}, {0, 1, 3}}));
  expect_solved(from_rows({{0, 1}, {1, 0}}));
  expect_solved(from_rows({{1, 1}, {1, 1}}));
}

TEST(SolverAcrossRanks, FallsBackSaysSoAndRemembers) {
  const Entries waves = grid(16, 1.3);
  const Rig rig(waves);
  const Vector b = random_vector(waves.rows, 12);
  Solver solver(rig.matrix());
  std::size_t told = 0;
  solver.on_fallback([&](const Attempt&) { ++told; });
  const Answer first = rig.solve(solver, b);
  EXPECT_TRUE(solves(first, waves, b));
  ASSERT_FALSE(first.abandoned.empty());
  EXPECT_EQ(first.abandoned[0].solver, "cg");
  EXPECT_EQ(first.abandoned[0].failure, describe(StopReason::indefinite));
  EXPECT_EQ(told, first.abandoned.size());
  EXPECT_EQ(solver.preconditioner_name(), first.preconditioner);
  EXPECT_TRUE(rig.solve(solver, b).abandoned.empty());
}

TEST(SolverAcrossRanks, GoesOnToADirectSolveOrAStrongerIlut) {
  Options weak;
  weak.drop_tolerance = 0.9;
  const Entries matrix = with_rows_shuffled(grid(14, 1.3), 13);
  EXPECT_EQ(names_of(expect_solved(matrix, weak)), "gmres+direct");
  if (world().size() > 1) return;
  weak.max_factor_entries = 6000;
  const Answer answer = expect_solved(matrix, weak);
  ASSERT_EQ(answer.abandoned.size(), 2U) << story_of(answer);
  EXPECT_NE(answer.abandoned[1].failure.find("too large"), std::string::npos);
  EXPECT_EQ(names_of(answer), "gmres+ilut");
}

TEST(SolverAcrossRanks, NeverReplacesWhatWasNamed) {
  const Entries waves = grid(8, 1.3);
  const Answer by_cg = Rig(waves).solve({Method::cg}, random_vector(waves.rows, 14));
  EXPECT_EQ(by_cg.reason, StopReason::indefinite);
  EXPECT_EQ(by_cg.solver, "cg");
  EXPECT_EQ(names_of(expect_solved(grid(4, 1.3), {Method::automatic, P::jacobi})), "gmres+jacobi");
  EXPECT_EQ(expect_solved(saddle_point(5), {Method::bicgstab}).solver, "bicgstab");

  const Rig swap(from_rows({{0, 1}, {1, 0}}));
  for (const P named : {P::jacobi, P::symgs, P::ilu0}) {
    EXPECT_TRUE(refuses([&] { Solver(swap.matrix(), {Method::automatic, named}); }, "row 0"));
  }
  const Rig ones(from_rows({{1, 1}, {1, 1}}));
  EXPECT_TRUE(refuses([&] { Solver(ones.matrix(), {Method::automatic, P::direct}); }, "singular"));
  if (world().size() > 1) return;
  EXPECT_TRUE(refuses([&] { Solver(ones.matrix(), {Method::automatic, P::ilu0}); }, "row "));
}

TEST(SolverAcrossRanks, MaxIterationsCountsEveryAttempt) {
  const Entries waves = grid(16, 1.3);
  const Vector b = random_vector(waves.rows, 15);
  for (const int limit : {0, 1, 7}) {
    const Answer answer = Rig(waves).solve({Method::automatic, P::automatic, 1e-8, limit}, b);
    EXPECT_EQ(answer.reason, StopReason::iteration_limit);
    EXPECT_EQ(all_iterations(answer), limit);
    EXPECT_NEAR(answer.relative_residual, relative_residual(waves, b, answer.x), 1e-12);
    EXPECT_LE(answer.relative_residual, 1 + 1e-12);
  }
}

TEST(SolverAcrossRanks, AToleranceOutOfReachEndsSoonWithTheAccuracyReached) {
  const Entries matrix = layered(7, 1e8);
  const Vector b = product_of(matrix, Vector(matrix.rows, 1));
  const Answer answer = Rig(matrix).solve({Method::automatic, P::automatic, 1e-12}, b);
  EXPECT_EQ(answer.reason, StopReason::stagnated) << story_of(answer);
  EXPECT_LT(all_iterations(answer), 600);
  EXPECT_LT(relative_residual(matrix, b, answer.x), 1e-6);
  EXPECT_GT(answer.relative_residual, 1e-12);
}

TEST(SolverAcrossRanks, ASystemWithNoSolutionEndsWithTheReasonAndSpoilsNothing) {
  const Entries matrix = neumann(5);
  const Rig rig(matrix);
  Solver solver(rig.matrix(), {Method::automatic, P::automatic, 1e-8, 2000});
  Vector b = random_vector(matrix.rows, 16);
  for (Complex& value : b) value += 1;
  const Answer answer = rig.solve(solver, b);
  EXPECT_EQ(answer.reason, StopReason::inconsistent) << story_of(answer);
  EXPECT_LE(answer.relative_residual, 1);
  b = product_of(matrix, b);
  EXPECT_TRUE(solves(rig.solve(solver, b), matrix, b));
}

TEST(SolverAcrossRanks, TrivialSystemsTakeAtMostOneIteration) {
  const Entries matrix = grid(4);
  const Rig rig(matrix);
  const Vector x = random_vector(matrix.rows, 17);
  for (const Method method : {Method::automatic, Method::cg, Method::gmres, Method::bicgstab}) {
    const Answer zero = rig.solve({method}, Vector(matrix.rows), x);
    EXPECT_TRUE(solves(zero, matrix, Vector(matrix.rows), 0));
    const Answer exact = rig.solve({method}, product_of(matrix, x), x);
    EXPECT_EQ(exact.x, x);
    EXPECT_EQ(zero.iterations + exact.iterations, 0);
    EXPECT_EQ(expect_solved(identity(9), {method}).iterations, 1);
    EXPECT_EQ(expect_solved(identity(0), {method}).iterations, 0);
  }
  for (const P preconditioner : built_in) {
    expect_solved(identity(0), {Method::automatic, preconditioner});
    expect_solved(from_rows({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}),
                  {Method::automatic, preconditioner});
  }
}

TEST(SolverAcrossRanks, Ilu0TakesAnUnsymmetricPatternInEitherOrder) {
  for (const RowOrder order : {RowOrder::colour, RowOrder::natural}) {
    expect_solved(random_sparse(70, 18), {Method::automatic, P::ilu0, 1e-8, 100, order});
  }
}

TEST(SolverAcrossRanks, ReversedColumnsAndRepeatsGiveTheResultOfTheTidyMatrix) {
  const Entries tidy = from_rows({{3, -1, 0, 0}, {-1, 3, -1, 0}, {0, -1, 3, -1}, {0, 0, -1, 3}});
  const Entries untidy{4,
                       4,
                       {0, 2, 6, 10, 12},
                       {1, 0, 2, 1, 0, 1, 3, 2, 1, 3, 3, 2},
                       {-1, 3, -1, 1, -1, 2, -0.5, 3, -1, -0.5, 3, -1}};
  for (const P preconditioner : {P::automatic, P::jacobi, P::symgs, P::ilu0, P::ilut, P::direct}) {
    const Answer expected = expect_solved(tidy, {Method::automatic, preconditioner});
    const Answer actual = expect_solved(untidy, {Method::automatic, preconditioner});
    EXPECT_EQ(names_of(actual), names_of(expected));
    EXPECT_EQ(actual.iterations, expected.iterations);
    EXPECT_LT(relative_error(actual.x, expected.x), 1e-12);
  }
}

TEST(SolverAcrossRanks, ASmallSystemIsFactoredWholeAndALargeOneByBlocks) {
  const Entries matrix = grid(10);
  Options options{Method::gmres, P::direct};
  EXPECT_EQ(expect_solved(matrix, options).iterations, 1);
  options.max_factor_entries = 5000;
  EXPECT_EQ(expect_solved(matrix, options).iterations > 1, world().size() > 1);
  options.max_factor_entries = 100;
  EXPECT_TRUE(refuses([&] { expect_solved(matrix, options); }, "max_factor_entries"));
}

TEST(SolverAcrossRanks, BadOptionsAreTheSameErrorOnEveryRank) {
  const Rig rig(grid(3));
  const auto refused = [&](const Options& options, const char* text) {
    return refuses([&] { Solver(rig.matrix(), options); }, text);
  };
  const bool is_last = world().rank() == world().size() - 1;
  Options options;
  options.restart = is_last ? 0 : 30;
  EXPECT_TRUE(refused(options, "restart must be 1 to 1000"));
  EXPECT_TRUE(refused({Method::automatic, P::user}, "needs the caller's function"));
  EXPECT_TRUE(refused({Method::automatic, P::multigrid}, "transfer operators"));
  EXPECT_TRUE(
      refuses([&] { Solver(rig.matrix(), {Method::cg, P::ic0}, rig.map_of(identity(9))); }, "own"));
  if (world().size() == 1) return;
  options.restart = is_last ? 20 : 30;
  EXPECT_TRUE(refused(options, "restart is 30 on rank 0, but 20"));
}

TEST(SolverAcrossRanks, BadVectorsAreNamedOnEveryRank) {
  const Entries matrix = grid(4);
  const Rig rig(matrix);
  Solver solver(rig.matrix());
  const Vector b = random_vector(matrix.rows, 19);
  Vector bad = b;
  bad[13] = std::nan("");
  EXPECT_TRUE(refuses([&] { rig.solve(solver, bad); }, "b has a NaN or an infinity in row 13"));
  EXPECT_TRUE(refuses([&] { rig.solve(solver, b, bad); }, "x has a NaN or an infinity in row 13"));
  const auto x = rig.own(b);
  const auto longer = on_device(std::vector<double>(length(x) + (world().rank() == 0 ? 1 : 0)));
  EXPECT_TRUE(refuses([&] { solver.solve(longer, x); }, "b has"));
  EXPECT_TRUE(refuses([&] { solver.solve(x, longer); }, "x has"));
  EXPECT_TRUE(refuses([&] { solver.solve(x, x); }, "overlap"));
  EXPECT_TRUE(solves(rig.solve(solver, b), matrix, b));
}

TEST(SolverAcrossRanks, EachSolveUsesTheNewValuesAndAllocatesNothing) {
  const Entries matrix = grid(5);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 20);
  for (const P preconditioner : built_in) {
    SCOPED_TRACE(name_of(preconditioner));
    Solver solver(rig.matrix(), {preconditioner == P::ilu0 ? Method::bicgstab : Method::automatic,
                                 preconditioner});
    const Answer original = rig.solve(solver, b);
    const Entries shifted = scaled_and_shifted(matrix, 1, 0.1);
    solver.update_values(rig.own_values(shifted));
    const Kokkos::View<double*> own_b = rig.own(b);
    const Kokkos::View<double*> x = rig.own(original.x);
    Result result;
    EXPECT_EQ(allocations_during([&] { result = solver.solve(own_b, x); }).count, 0U);
    EXPECT_TRUE(solves({result, rig.whole(x)}, shifted, b));
    const Answer fresh = Rig(shifted).solve({Method::gmres, preconditioner}, b);
    EXPECT_LT(relative_error(rig.whole(x), fresh.x), 1e-6);
  }
}

TEST(SolverAcrossRanks, NewValuesMayCallForAnotherMethod) {
  const Rig rig(grid(6));
  const Vector b = random_vector(36, 21);
  Solver solver(rig.matrix());
  for (const auto& [matrix, expected] : {std::pair(grid(6, 4, -0.2, -1.8), "bicgstab+ilu0"),
                                         {grid(6, 0, 1, -2), "gmres+ilut"},
                                         {grid(6, -5), "cg+ic0"},
                                         {grid(6, 5), "cg+ic0"}}) {
    solver.update_values(rig.own_values(matrix));
    const Answer answer = rig.solve(solver, b);
    EXPECT_TRUE(solves(answer, matrix, b));
    EXPECT_EQ(names_of(answer), expected);
  }
}

TEST(SolverAcrossRanks, SurvivesAFailedUpdate) {
  const Entries matrix = grid(4);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 22);
  for (const P named : {P::jacobi, P::symgs, P::ilu0}) {
    Solver solver(rig.matrix(), {Method::gmres, named});
    EXPECT_TRUE(
        refuses([&] { solver.update_values(rig.own_values(grid(4, std::nan("")))); }, "NaN"));
    EXPECT_TRUE(solves(rig.solve(solver, b), matrix, b));
    EXPECT_TRUE(refuses([&] { solver.update_values(rig.own_values(grid(4, 0))); }, "row"));
    EXPECT_TRUE(refuses([&] { rig.solve(solver, b); }, "row"));
    solver.update_values(rig.own_values(grid(4, 5)));
    EXPECT_TRUE(solves(rig.solve(solver, b), grid(4, 5), b));
  }
}

TEST(SolverAcrossRanks, TheCallersMapsSeeTheCallersOrder) {
  const Entries matrix = random_sparse(20, 23);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 24);
  std::vector<Vector> inverse(matrix.rows, Vector(matrix.rows));
  for (int column = 0; column < matrix.rows; ++column) {
    Vector unit(matrix.rows);
    unit[column] = 1;
    const Vector x = dense_solve(matrix, unit);
    for (int row = 0; row < matrix.rows; ++row) inverse[row][column] = x[row];
  }
  const MatrixFree<double> product{world(), rig.matrix().rows(), rig.map_of(matrix)};
  Solver<double> solvers[] = {Solver(rig.matrix(), {}, rig.map_of(from_rows(inverse))),
                              Solver(product, {}, rig.map_of(from_rows(inverse)))};
  for (Solver<double>& solver : solvers) {
    const Answer answer = rig.solve(solver, b);
    EXPECT_TRUE(solves(answer, matrix, b));
    EXPECT_EQ(answer.iterations, 1);
    EXPECT_EQ(answer.preconditioner, "user");
  }
  Solver plain(product);
  EXPECT_TRUE(solves(rig.solve(plain, b), matrix, b));
  EXPECT_TRUE(refuses([&] { plain.update_values({}); }, "matrix-free"));
  EXPECT_TRUE(refuses([&] { Solver(product, {Method::cg, P::jacobi}); }, "entries"));
}

TEST(SolverAcrossRanks, APreconditionerThatFailsOnceSpoilsNeitherXNorTheNextSolve) {
  const Entries matrix = grid(3);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 25);
  const Vector guess = random_vector(matrix.rows, 26);
  for (const Method method : all_methods) {
    double factor = std::nan("");
    Solver solver(rig.matrix(), {method}, [&](const auto& r, const auto& z) {
      if (factor == 0) throw std::domain_error("the caller's own");
      rig.map_of(scaled_and_shifted(identity(matrix.rows), factor, 0))(r, z);
    });
    const Answer failed = rig.solve(solver, b, guess);
    EXPECT_EQ(failed.reason, StopReason::not_finite);
    EXPECT_EQ(failed.x, guess);
    factor = 0;
    EXPECT_THROW(rig.solve(solver, b), std::domain_error);
    factor = 1;
    EXPECT_TRUE(solves(rig.solve(solver, b), matrix, b));
  }
}

TEST(Solver, MultigridTakesTheCallersProlongation) {
  const Entries matrix = grid(16);
  const Rig rig(matrix);
  std::vector<Index> offsets{0};
  std::vector<Index> aggregates;
  for (Index point = 0; point < matrix.rows; ++point) {
    offsets.push_back(point + 1);
    aggregates.push_back(point / 64 * 4 + point % 16 / 4);
  }
  const Matrix<double> prolongation(world(), on_device(offsets), on_device(aggregates),
                                    rig.own(Vector(matrix.rows, 1)), {}, {0, 16});
  Solver solver(rig.matrix(), {}, std::vector<CoarseLevel<double>>{{prolongation}});
  int observed = 0;
  solver.on_progress([&](int iteration, double) { observed = iteration; });
  const Vector b = random_vector(matrix.rows, 27);
  const Answer answer = rig.solve(solver, b);
  EXPECT_TRUE(solves(answer, matrix, b));
  EXPECT_EQ(names_of(answer), "cg+multigrid");
  EXPECT_EQ(observed, answer.iterations);
  EXPECT_LT(answer.iterations, rig.solve({Method::cg, P::symgs}, b).iterations);
  EXPECT_TRUE(refuses([&] { Solver(prolongation, {}); }, "256 x 16"));
}

}  // namespace
}  // namespace polychrome::test
