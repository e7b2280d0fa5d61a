// What one solver does over many steps: with values that change, and observers that fail.
#include <stdexcept>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;

TEST(ReuseAcrossRanks, ValuesChangedInPlaceAreRefusedUntilAnUpdate) {
  const Entries matrix = grid(6);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 1);
  Solver solver(rig.matrix());
  const Array<double> lent = rig.own_values(matrix);
  const auto one_entry = [](int row, int column, Complex value) {
    return row == 35 && column == 34 ? value * (1 + 1e-15) : value;
  };
  for (const Entries& next :
       {changed(matrix, one_entry), scaled_and_shifted(matrix, -1, 0), grid(6, 4, -0.5, -1.5)}) {
    solver.update_values(lent);
    Kokkos::deep_copy(lent, rig.own_values(next));
    EXPECT_TRUE(refuses([&] { rig.solve(solver, b); }, "update_values"));
    solver.update_values(lent);
    EXPECT_TRUE(finds(rig.solve(solver, b), dense_solve(next, b), 1e-6));
  }
}

TEST(ReuseAcrossRanks, ANewSolverSeesValuesThatChangedAfterItsMatrixWasMade) {
  const Rig rig(grid(6));
  const Array<double> lent = rig.own_values(grid(6));
  const Matrix<double> matrix = rig.matrix().with_values(lent);
  const Entries next = scaled_and_shifted(grid(6), 3, 1);
  Kokkos::deep_copy(lent, rig.own_values(next));
  Solver solver(matrix);
  const Vector b = random_vector(next.rows, 2);
  EXPECT_TRUE(finds(rig.solve(solver, b), dense_solve(next, b), 1e-6));
}

TEST(ReuseAcrossRanks, AfterOneHardMatrixEasyOnesGetTheFastMethodAgain) {
  const Entries hard = grid(16, 1.3);
  const Rig rig(hard);
  const Vector b = random_vector(hard.rows, 3);
  for (const int hard_steps : {1, 6}) {
    Solver solver(rig.matrix());
    for (int step = 0; step < hard_steps; ++step) {
      solver.update_values(rig.own_values(hard));
      EXPECT_NE(names_of(rig.solve(solver, b)), "cg+ic0");
    }
    solver.update_values(rig.own_values(grid(16)));
    const Answer answer = rig.solve(solver, b);
    EXPECT_TRUE(finds(answer, dense_solve(grid(16), b), 1e-6));
    EXPECT_EQ(names_of(answer), "cg+ic0");
  }
}

TEST(ReuseAcrossRanks, AHierarchyThatNoLongerSuitsIsMadeAfresh) {
  const Entries along = strip({60, 60, 1, 1e-3});
  const Entries across = strip({60, 60, 1e-3, 1});
  const Rig rig(along);
  const Vector x = random_vector(along.rows, 4);
  const Options options{Method::automatic, P::amg};
  const int fresh = Rig(across).solve(options, product_of(across, x)).iterations;
  Solver solver(rig.matrix(), options);
  EXPECT_TRUE(finds(rig.solve(solver, product_of(along, x)), x, 1e-5));
  for (int step = 0; step < 3; ++step) {
    solver.update_values(rig.own_values(across));
    const Answer answer = rig.solve(solver, product_of(across, x));
    EXPECT_TRUE(finds(answer, x, 1e-5));
    EXPECT_LE(all_iterations(answer), step == 0 ? 3 * fresh + 15 : fresh + 2) << story_of(answer);
    EXPECT_EQ(answer.abandoned.size(), step == 0 ? 1U : 0U);
  }
}

TEST(ReuseAcrossRanks, AnObserverThatThrowsOnOneRankEndsTheSolveOnAll) {
  const Entries waves = grid(16, 1.3);
  const Rig rig(waves);
  const Vector b = random_vector(waves.rows, 5);
  const bool is_thrower = world().rank() == world().size() - 1;
  const auto fail = [&](auto&&...) {
    if (is_thrower) throw std::domain_error("the caller's own");
  };
  for (const bool at_fallback : {false, true}) {
    Solver solver(rig.matrix());
    at_fallback ? solver.on_fallback(fail) : solver.on_progress(fail);
    const auto solve = [&] { rig.solve(solver, b); };
    EXPECT_TRUE(is_thrower ? refuses<std::domain_error>(solve, "the caller's own")
                           : refuses(solve, "An observer failed: the caller's own"));
    solver.on_fallback({});
    solver.on_progress({});
    EXPECT_TRUE(finds(rig.solve(solver, b), dense_solve(waves, b), 1e-5));
  }
}

TEST(ReuseAcrossRanks, AnObserverHearsAtOnceOfWhatTheConstructorGaveUp) {
  Solver solver(Rig(from_rows({{1, 2, 3}, {4, 8, 6}, {7, 8, 9}})).matrix(),
                {Method::automatic, P::automatic, 1e-8, 100, RowOrder::natural});
  std::size_t told = 0;
  solver.on_fallback([&](const Attempt&) { ++told; });
  EXPECT_EQ(told, solver.preconditioner_name() == "ilu0" ? 0U : 1U);
  EXPECT_TRUE(world().size() > 1 || told == 1);
}

}  // namespace
}  // namespace polychrome::test
