#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <polychrome/core/error.hpp>
#include <polychrome/factor/factors.hpp>
#include <polychrome/factor/matching.hpp>
#include <polychrome/factor/minimum_degree.hpp>

#include "systems.hpp"

namespace polychrome::factor {
namespace {

using namespace systems;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double no_limit = 1e8;

Vector solved_by(Factors<Complex>& factors, Vector b) {
  factors.solve(b);
  return b;
}

TEST(Matching, FindsTheLargestProductThatAnyPermutationHas) {
  constexpr int size = 6;
  std::mt19937 random(1);
  int singular = 0;
  for (int trial = 0; trial < 100; ++trial) {
    io::HostCoo<double> entries;
    for (int i = 0; i < size * size; ++i) {
      // Few values, so that there are ties and stored zeros.
      if (random() % 2 == 0) entries.add(i / size, i % size, static_cast<double>(random() % 9));
    }
    const auto matrix = io::to_csr(size, size, entries);
    const auto product = [&](const std::vector<Index>& rows) {
      double total = 1;
      for (int j = 0; j < size; ++j) total *= matrix.find(rows[j], j).value_or(0);
      return total;
    };
    std::vector<Index> rows(size);
    std::iota(rows.begin(), rows.end(), 0);
    double best = 0;
    do best = std::max(best, product(rows));
    while (std::next_permutation(rows.begin(), rows.end()));

    const Matching found = match_largest_product(matrix);
    ASSERT_TRUE(std::is_permutation(rows.begin(), rows.end(), found.rows.begin()));
    EXPECT_EQ(product(found.rows), best);
    EXPECT_EQ(found.unmatched_row != no_index, best == 0);
    singular += best == 0 ? 1 : 0;
  }
  EXPECT_GT(singular, 10);
  EXPECT_LT(singular, 90);
}

TEST(Balance, LeavesOnesOnTheDiagonalAndNothingLarger) {
  const Entries given = badly_scaled(with_rows_shuffled(random_sparse(80, 1, true), 2), 6, 3);
  const Entries balanced = arrange(given, balance(given));
  for (int row = 0; row < given.rows; ++row) {
    EXPECT_NEAR(std::abs(balanced.find(row, row).value_or(0)), 1, 1e-12);
  }
  for (const Complex& value : balanced.values) EXPECT_LT(std::abs(value), 1 + 1e-12);
}

TEST(MinimumDegree, EliminatesTheHubOfAStarLate) {
  const auto order = minimum_degree_order({{0, 1, 6, 7, 8, 9}, {0, 0, 1, 2, 3, 4, 2, 3, 4}});
  EXPECT_GE(std::find(order.begin(), order.end(), 1) - order.begin(), 3);
}

TEST(Factors, WithNothingDroppedAgreeWithADenseSolve) {
  for (const Entries& matrix :
       {identity(0), identity(1), from_rows({{0, 1}, {1, 0}}), saddle_point(6), stiffness(10),
        from_rows({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), grid(7, 1.3),
        with_rows_shuffled(random_sparse(60, 4, true), 5)}) {
    const Vector b = random_vector(matrix.rows, 6, true);
    const Vector expected = dense_solve(matrix, b);
    EXPECT_LT(relative_error(solved_by(*factor_incompletely(matrix, {0, 100}), b), expected),
              1e-10);
    EXPECT_LT(relative_error(solved_by(*factor_completely(matrix, no_limit, 0), b), expected),
              1e-10);
  }
}

TEST(Factors, AreCloserWithLessDroppingAndMoreFill) {
  const Entries matrix = grid(20);
  const Vector b = random_vector(matrix.rows, 7);
  const auto residual = [&](const Dropping& dropping) {
    return relative_residual(matrix, b, solved_by(*factor_incompletely(matrix, dropping), b));
  };
  EXPECT_LT(residual({1e-5, 10}), residual({1e-2, 10}) / 10);
  EXPECT_LT(residual({1e-5, 10}), residual({1e-5, 1.5}) / 10);
}

TEST(Factors, OfASingularMatrixAreFiniteOrRefused) {
  const Entries empty_row = from_rows({{2, 1, 0}, {0, 0, 0}, {0, 1, 3}});
  for (const Entries& matrix : {empty_row, from_rows({{1, 1}, {1, 1}}), neumann(6)}) {
    EXPECT_THAT([&] { factor_completely(matrix, no_limit, 0); },
                ThrowsMessage<Error>(HasSubstr("singular")));
    const Vector b = product_of(matrix, random_vector(matrix.rows, 8));
    EXPECT_LT(relative_residual(matrix, b, solved_by(*factor_incompletely(matrix, {0, 100}), b)),
              1e-10);
  }
  EXPECT_THAT([&] { factor_completely(empty_row, no_limit, 10); },
              ThrowsMessage<Error>(HasSubstr("row 11")));
}

TEST(Factors, ThatWouldBeTooLargeAreRefused) {
  // A full matrix's factors have exactly its entries.
  std::vector<Vector> rows(12);
  for (unsigned row = 0; row < rows.size(); ++row) rows[row] = random_vector(12, row);
  EXPECT_NO_THROW(factor_completely(from_rows(rows), 144, 0));
  EXPECT_THAT([&] { factor_completely(from_rows(rows), 143, 0); },
              ThrowsMessage<Error>(HasSubstr("too large")));
  const Entries mesh = grid(30);
  EXPECT_THROW(factor_completely(mesh, 3.0 * static_cast<double>(mesh.entries()), 0), Error);
}

}  // namespace
}  // namespace polychrome::factor
