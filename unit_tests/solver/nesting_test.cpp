// Methods inside methods, by options alone.
#include <polychrome/solver/methods.hpp>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;

Options from(const std::string& text) {
  Options options{.tolerance = 1e-10};
  set_options(options, text);
  return options;
}

/// Joins each run of four of `rows` rows.
template <class Scalar = double>
Matrix<Scalar> joining(Index rows) {
  const auto fine = serial::uneven_starts(rows, world().size());
  const auto coarse = serial::uneven_starts(rows / 4, world().size());
  const int rank = world().rank();
  std::vector<Index> offsets{0};
  std::vector<Index> columns;
  for (Index row = fine[rank]; row < fine[rank + 1]; ++row) {
    columns.push_back(row / 4);
    offsets.push_back(static_cast<Index>(columns.size()));
  }
  return {world(),
          on_device(offsets),
          on_device(columns),
          on_device(std::vector<Scalar>(columns.size(), 1)),
          {},
          {0, coarse[rank + 1] - coarse[rank]}};
}

/// Solves, takes new values, and solves again. Returns the larger count of iterations.
int expect_solves(Solver<double>& solver, const Rig<double>& rig, const Entries& matrix) {
  const Vector exact = random_vector(matrix.rows, 3);
  const Answer first = rig.solve(solver, product_of(matrix, exact));
  EXPECT_TRUE(finds(first, exact, 1e-7));
  EXPECT_TRUE(first.abandoned.empty()) << story_of(first);
  const Entries other = scaled_and_shifted(matrix, 30, 1);
  solver.update_values(rig.own_values(other));
  const Answer second = rig.solve(solver, product_of(other, exact));
  EXPECT_TRUE(finds(second, exact, 1e-7));
  EXPECT_TRUE(second.abandoned.empty()) << story_of(second);
  return std::max(first.iterations, second.iterations);
}

TEST(NestingAcrossRanks, AnyMethodStandsInAnyPlace) {
  const Entries matrix = grid(32);
  const Rig rig(matrix);
  const int plain =
      rig.solve(from("solver=cg preconditioner=none"), random_vector(matrix.rows, 3)).iterations;
  for (const PreconditionerInfo& method : preconditioners()) {
    if (method.has(Trait::needs_caller) || method.has(Trait::needs_saddle_point)) continue;
    for (const std::string solver : {"auto", "gmres"}) {
      if (method.id == Preconditioning::none && solver == "auto") continue;
      const auto as = [&](const char* part) {
        return message(" ", part, ".preconditioner=", method.name, " ", part, ".solver=", solver);
      };
      for (const char* part : {"smoother", "coarse"}) {
        SCOPED_TRACE(as(part));
        Solver amg(rig.matrix(), from("preconditioner=amg" + as(part)));
        EXPECT_LT(expect_solves(amg, rig, matrix), plain / 3);
        Solver given(rig.matrix(), from(as(part)),
                     std::vector<CoarseLevel<double>>{{joining(1024)}, {joining(256)}});
        EXPECT_LT(expect_solves(given, rig, matrix), plain / 2);
      }
      SCOPED_TRACE(as("inner"));
      Solver outer(rig.matrix(), from("preconditioner=krylov" + as("inner")));
      EXPECT_LT(expect_solves(outer, rig, matrix), plain / 4);
    }
  }
}

// With M = A^-1 a step leaves no error, and so the whole cycle is the inverse.
TEST(NestingAcrossRanks, AnExactPartMakesAnExactCycle) {
  const Entries matrix = grid(20, {4, 1}, {-1, 0.5});
  const Rig<Kokkos::complex<double>> rig(matrix);
  const Vector r = random_vector(matrix.rows, 5, true);
  const Vector exact = dense_solve(matrix, r);
  for (const char* text :
       {"preconditioner=amg preconditioner_precision=full smoother.preconditioner=direct",
        "preconditioner=amg coarse_rows=400",
        "preconditioner=krylov inner.tolerance=1e-13 inner.preconditioner=amg "
        "inner.smoother.preconditioner=ilu0"}) {
    Solver solver(rig.matrix(), from(text));
    const auto z = rig.own(r);
    solver.precondition(z, z);
    EXPECT_LT(relative_error(rig.whole(z), exact), 1e-11) << text;
  }
}

TEST(NestingAcrossRanks, ATwoLevelCycleIsThatOfTheTextbook) {
  // The diagonal is so heavy that Jacobi's steps need no damping.
  const Entries matrix = grid(8, 16);
  const Rig rig(matrix);
  const Vector r = random_vector(64, 7);
  Vector x(64);
  const auto residual = [&] {
    Vector left = product_of(matrix, x);
    for (int i = 0; i < 64; ++i) left[i] = r[i] - left[i];
    return left;
  };
  const auto smooth = [&] {
    for (int step = 0; step < 3; ++step) {
      const Vector left = residual();
      for (int i = 0; i < 64; ++i) x[i] += left[i] / 16.0;
    }
  };
  smooth();
  std::vector<Vector> coarse(16, Vector(16));
  Vector coarse_r(16);
  const Vector left = residual();
  for (int i = 0; i < 64; ++i) {
    coarse_r[i / 4] += left[i];
    for (int j = 0; j < 64; ++j) coarse[i / 4][j / 4] += matrix.find(i, j).value_or(0);
  }
  const Vector correction = dense_solve(from_rows(coarse), coarse_r);
  for (int i = 0; i < 64; ++i) x[i] += correction[i / 4];
  smooth();

  Solver solver(
      rig.matrix(),
      from("smoother.preconditioner=jacobi smoother_degree=3 coarse.preconditioner=direct"),
      std::vector<CoarseLevel<double>>{{joining(64)}});
  const auto z = rig.own(r);
  solver.precondition(rig.own(r), z);
  EXPECT_LT(relative_error(rig.whole(z), x), 1e-14);
}

TEST(NestingAcrossRanks, OnlyAPreconditionerThatVariesNeedsGmres) {
  const Rig rig(grid(20));
  const auto method = [&](const char* text) {
    return Solver(rig.matrix(), from(text)).method_name();
  };
  EXPECT_EQ(method("preconditioner=amg smoother.preconditioner=ic0 coarse.preconditioner=direct"),
            "cg");
  EXPECT_EQ(method("preconditioner=amg coarse.solver=cg"), "gmres");
  EXPECT_EQ(method("preconditioner=amg smoother.preconditioner=amg smoother.smoother.solver=cg"),
            "gmres");
  EXPECT_TRUE(refuses([&] { method("preconditioner=amg smoother.preconditioner=none"); },
                      "needs a solver"));
}

TEST(NestingAcrossRanks, ADirectCoarseSolveTakesAFloatingMesh) {
  const Entries matrix = neumann(50);
  const Vector b = product_of(matrix, random_vector(matrix.rows, 9));
  const Answer answer = Rig(matrix).solve(from("preconditioner=amg coarse_rows=1000"), b);
  EXPECT_TRUE(solves(answer, matrix, b, 1e-10));
  EXPECT_EQ(answer.levels.size(), 2U);
  EXPECT_LT(answer.iterations, 20);
}

TEST(NestingAcrossRanks, NamedPartsWorkUnderScaledRows) {
  const Entries matrix = with_rows_scaled(grid(40), 4, true);
  const Vector b = product_of(matrix, random_vector(matrix.rows, 11));
  const Answer answer = Rig(matrix).solve(
      from("preconditioner=amg smoother.preconditioner=symgs coarse.preconditioner=direct"), b);
  EXPECT_TRUE(solves(answer, matrix, b, 1e-10));
  EXPECT_LT(answer.iterations, 30);
}

}  // namespace
}  // namespace polychrome::test
