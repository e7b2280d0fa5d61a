// What a simulation code asks of a solver between its solves.
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include <polychrome/io/matrix_file.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;
using testing::HasSubstr;

double norm_of(const Vector& x) {
  double sum = 0;
  for (const Complex& value : x) sum += std::norm(value);
  return std::sqrt(sum);
}

Vector preconditioned(Solver<double>& solver, const Rig<double>& rig, const Vector& r) {
  const auto z = rig.own(Vector(r.size(), std::nan("")));
  solver.precondition(rig.own(r), z);
  return rig.whole(z);
}

/// A name that only this job uses.
std::filesystem::path temporary(const char* name) {
  return std::filesystem::temp_directory_path() / message(world().broadcast(getpid()), "_", name);
}

TEST(StoppingAcrossRanks, AnAbsoluteToleranceEndsTheSolveSooner) {
  const Entries matrix = grid(30);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 1);
  const auto solve = [&](std::optional<double> relative, double absolute) {
    return rig.solve(
        {.preconditioner = P::jacobi, .tolerance = relative, .absolute_tolerance = absolute}, b);
  };
  for (const std::optional<double> relative : {std::optional<double>(), {0.0}, {1e-12}}) {
    const Answer answer = solve(relative, 1e-3);
    EXPECT_TRUE(answer.converged());
    const double left = relative_residual(matrix, b, answer.x) * norm_of(b);
    EXPECT_LE(left, 1e-3);
    EXPECT_GT(left, 1e-4);
  }
  EXPECT_EQ(solve(1e-3, 1e-30).iterations, solve(1e-3, 0).iterations);
  const Answer at_once = solve({}, 1e300);
  EXPECT_TRUE(at_once.converged());
  EXPECT_EQ(at_once.iterations, 0);
  EXPECT_TRUE(rig.solve({.absolute_tolerance = 1}, Vector(matrix.rows)).converged());
}

TEST(StoppingAcrossRanks, PenalisedRowsCannotHideBehindAnAbsoluteTolerance) {
  const Entries matrix =
      changed(grid(20), [](int row, int, Complex value) { return value * (row < 20 ? 1 : 1e-12); });
  const Vector exact = random_vector(matrix.rows, 2);
  const Answer answer = Rig(matrix).solve({.absolute_tolerance = 1e-7}, product_of(matrix, exact));
  EXPECT_TRUE(finds(answer, exact, 1e-5));
}

TEST(StoppingAcrossRanks, ChangesBetweenSolvesWithNoSetUp) {
  const Entries matrix = grid(30);
  const Rig rig(matrix);
  const Vector b = random_vector(matrix.rows, 3);
  Solver solver(rig.matrix(), {.preconditioner = P::amg});
  const Answer by_default = rig.solve(solver, b);
  for (const double tolerance : {0.1, 1e-11, 1e-4}) {
    solver.set_option("tolerance", tolerance);
    const Answer answer = rig.solve(solver, b);
    EXPECT_EQ(answer.x, rig.solve({.preconditioner = P::amg, .tolerance = tolerance}, b).x);
    EXPECT_EQ(answer.setup_seconds, by_default.setup_seconds);
  }
  solver.set_option("tolerance", "auto");
  EXPECT_EQ(rig.solve(solver, b).x, by_default.x);
  solver.set_option("max_iterations", 2);
  EXPECT_TRUE(refuses([&] { solver.set_option("restart", 5); }, "needs a new solver"));
  EXPECT_TRUE(refuses([&] { solver.set_option("max_iterations", 2.5); }, "must be 0 to"));
  if (world().size() > 1) {
    EXPECT_TRUE(refuses([&] { solver.set_option("max_iterations", world().rank()); }, "on rank 0"));
  }
  const Answer cut = rig.solve(solver, b);
  EXPECT_EQ(cut.reason, StopReason::iteration_limit);
  EXPECT_EQ(all_iterations(cut), 2);
}

TEST(SeparateMatrixAcrossRanks, MakesThePreconditionerOfAStoredOrMatrixFreeOperator) {
  const Entries matrix = grid(24, 4.2, -1.2, -0.9);
  const Entries next = scaled_and_shifted(matrix, 3, 1);
  const Entries simpler = grid(24, 4.2);
  const Entries later = scaled_and_shifted(simpler, 2, 0.5);
  const Rig rig(matrix);
  const Rig simple(simpler);
  const MatrixFree<double> free{world(), rig.matrix().rows(), rig.map_of(matrix)};
  const Vector exact = random_vector(matrix.rows, 4);
  for (const P kind : built_in) {
    SCOPED_TRACE(name_of(kind));
    const Options options{.preconditioner = kind, .tolerance = 1e-10};
    Solver<double> solvers[] = {{rig.matrix(), simple.matrix(), options},
                                {free, simple.matrix(), options}};
    for (Solver<double>& solver : solvers) {
      Solver alone(simple.matrix(), options);
      EXPECT_EQ(preconditioned(solver, rig, exact), preconditioned(alone, rig, exact));
      EXPECT_TRUE(finds(rig.solve(solver, product_of(matrix, exact)), exact, 1e-7));
      solver.update_preconditioner_values(rig.own_values(later));
      alone.update_values(rig.own_values(later));
      EXPECT_EQ(preconditioned(solver, rig, exact), preconditioned(alone, rig, exact));
      EXPECT_TRUE(finds(rig.solve(solver, product_of(matrix, exact)), exact, 1e-7));
    }
    const Vector before = preconditioned(solvers[0], rig, exact);
    solvers[0].update_values(rig.own_values(next));
    EXPECT_EQ(preconditioned(solvers[0], rig, exact), before);
    EXPECT_TRUE(finds(rig.solve(solvers[0], product_of(next, exact)), exact, 1e-7));
  }
  Solver picked(free, simple.matrix());
  EXPECT_EQ(picked.preconditioner_name(), "ilu0");
  EXPECT_TRUE(finds(rig.solve(picked, product_of(matrix, exact)), exact, 1e-5));
  EXPECT_TRUE(
      refuses([&] { Solver(rig.matrix(), Rig(grid(5)).matrix()); }, "preconditioner's matrix"));
  EXPECT_TRUE(
      refuses([&] { Solver(rig.matrix()).update_preconditioner_values({}); }, "no separate"));
}

TEST(KeptPreconditionerAcrossRanks, ServesNewValuesUntilTheNextWholeUpdate) {
  const Entries matrix = grid(24);
  const Entries later = scaled_and_shifted(matrix, 3, 0.2);
  const Rig rig(matrix);
  const Vector exact = random_vector(matrix.rows, 5);
  for (const P kind : built_in) {
    SCOPED_TRACE(name_of(kind));
    Solver solver(rig.matrix(), {.preconditioner = kind});
    const Vector before = preconditioned(solver, rig, exact);
    solver.update_values(rig.own_values(later), Update::keep_preconditioner);
    const Vector kept = preconditioned(solver, rig, exact);
    const Answer answer = rig.solve(solver, product_of(later, exact));
    EXPECT_TRUE(finds(answer, exact, 1e-5));
    EXPECT_TRUE(answer.abandoned.empty());
    solver.update_values(rig.own_values(later));
    // These read the operator's own entries.
    const bool follows = kind == P::symgs || kind == P::ssor || kind == P::chebyshev;
    EXPECT_EQ(kept, follows ? preconditioned(solver, rig, exact) : before);
  }
}

TEST(KeptPreconditionerAcrossRanks, IsMadeAgainOnceItFails) {
  const Entries matrix = grid(30);
  const Entries later = badly_scaled(grid(30, 4.5), 3, 6);
  const Rig rig(matrix);
  const Vector b = product_of(later, random_vector(matrix.rows, 6));
  Solver solver(rig.matrix(), {.preconditioner = P::direct, .tolerance = 1e-8});
  solver.update_values(rig.own_values(later), Update::keep_preconditioner);
  const Answer answer = rig.solve(solver, b);
  EXPECT_TRUE(solves(answer, later, b));
  ASSERT_EQ(answer.abandoned.size(), 1U);
  EXPECT_THAT(answer.abandoned[0].failure, HasSubstr("kept"));
}

TEST(PreconditionerAloneAcrossRanks, IsWhatDenseAlgebraGives) {
  const Entries matrix = random_sparse(60, 7);
  const Rig rig(matrix);
  const Vector r = random_vector(60, 8);
  Vector divided = r;
  for (int i = 0; i < 60; ++i) divided[i] /= matrix.find(i, i).value_or(0);
  for (const auto& [kind, expected] :
       {std::pair(P::none, r), {P::jacobi, divided}, {P::direct, dense_solve(matrix, r)}}) {
    Solver solver(rig.matrix(), {.preconditioner = kind});
    EXPECT_TRUE(
        refuses([&] { preconditioned(solver, rig, Vector(60, std::nan(""))); }, "r has a NaN"));
    EXPECT_TRUE(refuses([&] { solver.precondition(rig.own(r), {}); }, "z has 0 elements"));
    EXPECT_LT(relative_error(preconditioned(solver, rig, r), expected), 1e-14);
  }
}

class TuningAcrossRanks : public testing::Test {
 protected:
  void TearDown() override { unsetenv("POLYCHROME_OPTIONS"); }

  /// As a launcher may do, this leaves the other ranks without it.
  std::string tree_under(const std::string& text) const {
    if (world().rank() == 0) setenv("POLYCHROME_OPTIONS", text.c_str(), 1);
    return Solver(rig_.matrix(), {.preconditioner = P::jacobi, .max_iterations = 77}).method_tree();
  }

 private:
  Rig<double> rig_{grid(20)};
};

TEST_F(TuningAcrossRanks, TheEnvironmentOverridesTheProgram) {
  EXPECT_EQ(tree_under(" "),
            "solver=cg: tolerance=auto absolute_tolerance=0 max_iterations=77\n"
            "  preconditioner=jacobi\n");
  const std::string tree =
      tree_under("preconditioner=krylov inner.solver=cg,inner.preconditioner=chebyshev");
  EXPECT_EQ(tree,
            "solver=gmres: tolerance=auto absolute_tolerance=0 max_iterations=77 restart=30\n"
            "  preconditioner=krylov\n"
            "    inner.solver=cg: tolerance=0.1 absolute_tolerance=0 max_iterations=30\n"
            "      inner.preconditioner=chebyshev: chebyshev_degree=3\n");
  const auto file = temporary("a=b.json");
  if (world().rank() == 0) {
    std::ofstream(file) << R"({"preconditioner": "krylov",
                               "inner": {"solver": "cg", "preconditioner": "chebyshev"}})";
  }
  EXPECT_EQ(tree_under(file), tree);
  if (world().rank() == 0) remove(file);
  EXPECT_TRUE(refuses([&] { tree_under(file); }, "POLYCHROME_OPTIONS: "));
  EXPECT_TRUE(refuses([&] { tree_under("restart=0"); }, "POLYCHROME_OPTIONS: The option restart"));
}

TEST(SystemFilesAcrossRanks, HoldThePresentValuesExactly) {
  const Entries matrix = random_sparse(50, 9, true);
  const Entries later = scaled_and_shifted(matrix, 1.1, 1);
  const Rig<Kokkos::complex<double>> rig(matrix);
  const Vector b = random_vector(50, 10, true);
  Solver solver(rig.matrix());
  solver.update_values(rig.own_values(later));
  const auto rhs_file = temporary("b.mtx");
  for (const auto& file : {temporary("A.mtx"), temporary("A.pcsr")}) {
    solver.write_system(rig.own(b), file, rhs_file);
    if (world().rank() > 0) continue;
    const auto read = std::get<Entries>(io::read_matrix(file));
    EXPECT_EQ(read.offsets, later.offsets);
    EXPECT_EQ(read.columns, later.columns);
    EXPECT_EQ(read.values, later.values);
    EXPECT_EQ(std::get<Vector>(io::read_vector(rhs_file, 50)), b);
    remove(file);
    remove(rhs_file);
  }
  EXPECT_TRUE(refuses([&] { solver.write_system(rig.own(b), rhs_file, rhs_file); }, "both"));
  EXPECT_TRUE(
      refuses([&] { solver.write_system(rig.own(b), rhs_file / "A.mtx", rhs_file); }, "A.mtx"));
}

}  // namespace
}  // namespace polychrome::test
