// Several right-hand sides in one solve.
#include <gmock/gmock.h>

#include <cmath>

#include "verdicts.hpp"

namespace polychrome::test {
namespace {

using namespace systems;
using P = Preconditioning;
using testing::HasSubstr;

template <class Layout = Kokkos::LayoutLeft, class Scalar>
auto table_of(const Rig<Scalar>& rig, const std::vector<Vector>& columns) {
  Kokkos::View<Scalar**, Layout, MemorySpace> table("table", rig.matrix().rows(), columns.size());
  const auto host = Kokkos::create_mirror_view(table);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const auto own = on_host(rig.own(columns[j]));
    for (std::size_t i = 0; i < own.size(); ++i) host(i, j) = own[i];
  }
  Kokkos::deep_copy(table, host);
  return table;
}

template <class Layout = Kokkos::LayoutLeft, class Scalar>
std::vector<Answer> solve_all(const Rig<Scalar>& rig, Solver<Scalar>& solver,
                              const std::vector<Vector>& b) {
  const auto x = table_of<Layout>(rig, std::vector(b.size(), Vector(b.front().size())));
  const std::vector<Result> results = solver.solve(table_of<Layout>(rig, b), x);
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), x);
  std::vector<Answer> answers;
  for (std::size_t j = 0; j < results.size(); ++j) {
    std::vector<Scalar> own;
    for (std::size_t i = 0; i < host.extent(0); ++i) own.push_back(host(i, j));
    answers.push_back({results[j], rig.whole(on_device(own))});
  }
  EXPECT_EQ(answers.size(), b.size());
  return answers;
}

/// They need different numbers of iterations, and one is tiny, one huge and one zero.
std::vector<Vector> varied_answers(int rows, int count, bool is_complex = false) {
  std::vector<Vector> all;
  for (int j = 0; j < count; ++j) {
    all.push_back(j % 3 == 0 ? Vector(rows, 1) : random_vector(rows, j, is_complex));
    for (Complex& value : all.back()) value *= j == 1 ? 1e-15 : j == 2 ? 1e15 : j == 4 ? 0 : 1;
  }
  return all;
}

std::vector<Vector> products(const Entries& matrix, std::vector<Vector> columns) {
  for (Vector& column : columns) column = product_of(matrix, column);
  return columns;
}

template <class Scalar = double, class Layout = Kokkos::LayoutLeft>
void expect_as_alone(const Entries& matrix, const Options& options, int count,
                     double bound = 1e-6) {
  const Rig<Scalar> rig(matrix);
  const auto exact = varied_answers(matrix.rows, count, is_complex<Scalar>);
  const auto b = products(matrix, exact);
  Solver solver(rig.matrix(), options);
  const auto answers = solve_all<Layout>(rig, solver, b);
  for (int j = 0; j < count; ++j) {
    SCOPED_TRACE(message(names_of(answers[j]), ", column ", j));
    const Answer alone = rig.solve(solver, b[j]);
    EXPECT_TRUE(answers[j].succeeded());
    EXPECT_NEAR(answers[j].iterations, alone.iterations, 0.1 * alone.iterations);
    if (alone.rhs_norm == 0) {
      EXPECT_EQ(answers[j].x, exact[j]);
    } else {
      EXPECT_TRUE(finds(answers[j], exact[j], bound));
    }
  }
}

TEST(ColumnsAcrossRanks, EachIsSolvedAsIfItWereAlone) {
  for (const Method method : all_methods) {
    for (const P preconditioner : {P::none, P::jacobi, P::amg, P::ilu0})
      expect_as_alone(grid(18), {.solver = method, .preconditioner = preconditioner}, 5);
  }
  expect_as_alone(grid(40), {.preconditioner = P::amg}, 19);
  expect_as_alone(grid(18), {.preconditioner = P::amg, .smoother_degree = 1}, 3);
  expect_as_alone(with_rows_scaled(grid(18), 3, false), {.preconditioner = P::amg}, 3);
  expect_as_alone(with_rows_scaled(grid(18), 1, true), {.preconditioner = P::amg}, 3);
}

TEST(ColumnsAcrossRanks, WorkInEveryScalarTypeAndLayout) {
  const Options amg{.preconditioner = P::amg};
  expect_as_alone<double, Kokkos::LayoutRight>(grid(18), amg, 3);
  expect_as_alone<float>(grid(18), amg, 8, 1e-3);
  expect_as_alone<Kokkos::complex<float>>(grid(18, {4, 1}), amg, 8, 1e-3);
  expect_as_alone<Kokkos::complex<double>>(grid(18, {4, 1}), amg, 8);
}

TEST(ColumnsAcrossRanks, ShareARowThatIsCutIntoPieces) {
  constexpr int rows = 9000;
  Entries arrow{rows, rows, {0}, {}, {}};
  for (int row = 0; row < rows; ++row) {
    for (int column = row; column < (row == 0 ? rows : row + 1); ++column) {
      arrow.columns.push_back(column);
      arrow.values.emplace_back(column == row ? 2 + row % 3 : 1e-3);
    }
    arrow.offsets.push_back(std::ssize(arrow.columns));
  }
  expect_as_alone(arrow, {.preconditioner = P::none}, 4);
}

TEST(ColumnsAcrossRanks, OneThatFailsLeavesTheOthersTheirAnswers) {
  const Entries matrix = neumann(16);
  const Rig rig(matrix);
  auto b = products(matrix, {random_vector(matrix.rows, 1), random_vector(matrix.rows, 2),
                             random_vector(matrix.rows, 3)});
  b[1][0] += 1;
  Solver solver(rig.matrix(), {.preconditioner = P::amg});
  const auto answers = solve_all(rig, solver, b);
  EXPECT_TRUE(solves(answers[0], matrix, b[0]));
  EXPECT_EQ(answers[1].reason, StopReason::inconsistent);
  EXPECT_TRUE(solves(answers[2], matrix, b[2]));
}

TEST(ColumnsAcrossRanks, FallBackTogether) {
  // CG finds this indefinite, but for a multiple of an eigenvector.
  const Entries matrix = scaled_and_shifted(neumann(12), 1, -0.7);
  const Rig rig(matrix);
  const auto exact = varied_answers(matrix.rows, 4);
  Solver solver(rig.matrix(), {.preconditioner = P::none, .restart = 200});
  int fallbacks = 0;
  solver.on_fallback([&](const Attempt&) { ++fallbacks; });
  const auto answers = solve_all(rig, solver, products(matrix, exact));
  for (int j = 0; j < 4; ++j) {
    EXPECT_TRUE(finds(answers[j], exact[j], 1e-5));
    EXPECT_EQ(answers[j].abandoned.size(), j % 3 == 0 ? 0 : 1);
  }
  EXPECT_EQ(fallbacks, 1);
}

TEST(ColumnsAcrossRanks, TellTheObserverOfEachIterationOnce) {
  const Entries matrix = grid(18);
  const Rig rig(matrix);
  Solver solver(rig.matrix(), {.preconditioner = P::jacobi, .tolerance = 1e-8});
  int told = 0;
  solver.on_progress([&](int iteration, double) { EXPECT_EQ(iteration, ++told); });
  const auto answers = solve_all(rig, solver, products(matrix, varied_answers(matrix.rows, 3)));
  EXPECT_EQ(told, std::ranges::max(answers, {}, &Result::iterations).iterations);
}

TEST(ColumnsAcrossRanks, BadOnesAreRefusedByName) {
  const Entries matrix = grid(8);
  const Rig rig(matrix);
  Solver solver(rig.matrix(), {.preconditioner = P::jacobi});
  auto columns = varied_answers(matrix.rows, 3);
  const auto x = table_of(rig, columns);
  const auto expect_refusal = [&](const auto& b, const char* text) {
    EXPECT_THAT([&] { solver.solve(b, x); },
                testing::ThrowsMessage<CollectiveError>(HasSubstr(text)));
  };
  expect_refusal(x, "overlap");
  expect_refusal(table_of(rig, varied_answers(matrix.rows, 2)), "b has 2 columns, but x has 3");
  columns[2][7] = std::nan("");
  expect_refusal(table_of(rig, columns), "Column 2 of b has a NaN or an infinity in row 7");
  EXPECT_TRUE(solver.solve(table_of(rig, {}), table_of(rig, {})).empty());
}

}  // namespace
}  // namespace polychrome::test
