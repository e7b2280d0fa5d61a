#include <algorithm>
#include <cmath>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

TEST(MatrixAcrossRanks, MultipliesAsTheSerialLoopDoes) {
  for (const auto& [name, whole] : serial::samples()) {
    const Spread spread(whole);
    const auto x = serial::random_vector(whole.size(), 1);
    const auto product = serial::multiply(whole, x);
    for (const auto& matrix :
         {spread.by_colour(serial::greedy_colours(whole)), spread.by_level()}) {
      const auto y = poisoned_vector(matrix);
      matrix.apply(spread.ordered(matrix, x), y);
      EXPECT_TRUE(are_close(on_host(matrix.to_natural(y)), spread.own(product), 1e-12)) << name;

      const auto dot = on_device<double>({std::nan("")});
      matrix.apply_with_dot(spread.ordered(matrix, x), y, spread.ordered(matrix, x), dot);
      EXPECT_TRUE(are_close({world().reduce(Reduction::sum, on_host(dot)[0])},
                            {serial::dot(x, product)}, 1e-12))
          << name;
    }
  }
}

TEST(MatrixAcrossRanks, WithNoEntriesGivesZeros) {
  const Spread spread(serial::Matrix(3));
  const auto matrix = spread.by_level();
  const auto y = poisoned_vector(matrix);
  matrix.apply(spread.ordered(matrix, {1, 2, 3}), y);
  EXPECT_EQ(on_host(matrix.to_natural(y)), spread.own(serial::Vector(3)));
  EXPECT_EQ(Matrix<double>(world(), Array<Offset>(), {}, {}).partition().global_rows(), 0);
}

TEST(MatrixAcrossRanks, ANanReachesOnlyTheRowsThatReferToIt) {
  const auto whole = serial::random_matrix(600, serial::Symmetry::unsymmetric, 4);
  const Spread spread(whole);
  const auto matrix = spread.by_colour(serial::greedy_colours(whole));
  auto x = serial::random_vector(whole.size(), 1);
  x.front() = x[300] = x.back() = std::nan("");
  const auto y = matrix.make_vector();
  matrix.apply(spread.ordered(matrix, x), y);
  const auto actual = on_host(matrix.to_natural(y));
  const auto expected = spread.own(serial::multiply(whole, x));
  EXPECT_TRUE(std::equal(actual.begin(), actual.end(), expected.begin(),
                         [](double a, double b) { return std::isnan(a) == std::isnan(b); }));
}

TEST(MatrixAcrossRanks, RefusesOneRanksBadArraysOnAll) {
  const auto build = [](const std::vector<Offset>& offsets, const std::vector<GlobalIndex>& columns,
                        const serial::Vector& values) {
    return [=] {
      const bool is_last = world().rank() == world().size() - 1;
      const Matrix<double> matrix(world(), is_last ? on_device(offsets) : Array<Offset>(),
                                  is_last ? on_device(columns) : Array<GlobalIndex>(),
                                  is_last ? on_device(values) : Array<double>());
    };
  };
  EXPECT_TRUE(
      refuses(build({0, 1, 2}, {0, 2}, {1, 1}), "Row 1 has column 2, which is not in 0 to 1"));
  EXPECT_TRUE(refuses(build({0, 1, 2}, {-1, 1}, {1, 1}), "Row 0 has column -1"));
  EXPECT_TRUE(refuses(build({1, 2, 3}, {0, 1}, {1, 1}), "run from 1 to 3"));
  EXPECT_TRUE(refuses(build({0, 5, 2}, {0, 1}, {1, 1}), "decrease after row 1"));
  EXPECT_TRUE(refuses(build({0, 1, 2}, {0, 1}, {1}), "2 columns but 1 values"));
}

TEST(Matrix, RefusesVectorsThatItCannotUse) {
  const auto matrix = Spread(serial::clique(3)).by_level();
  const auto x = matrix.make_vector();
  EXPECT_TRUE(refuses<Error>([&] { matrix.apply(on_device<double>({1, 2, 3}), x); }, "to_ordered"));
  EXPECT_TRUE(refuses<Error>([&] { matrix.apply(x, x); }, "also an input"));
  EXPECT_TRUE(refuses<Error>([&] { matrix.to_ordered(on_device<double>({1, 2})); }, "has 3 rows"));
}

TEST(VectorsAcrossRanks, MatchTheSerialLoops) {
  const VectorOps<double> vectors{Execution(), world()};
  for (const int size : {0, 1, 4099}) {
    const Spread spread{serial::Matrix(size)};
    const auto x = serial::random_vector(size, 1);
    const auto y = serial::random_vector(size, 2);
    serial::Vector sum(size);
    double largest = 0;
    for (int i = 0; i < size; ++i) {
      sum[i] = 2 * x[i] - 8 * y[i];
      largest = std::max(largest, std::abs(sum[i]));
    }
    const auto w = on_device(spread.own(x));
    EXPECT_TRUE(are_close({vectors.dot(w, on_device(spread.own(y)))}, {serial::dot(x, y)}));
    vectors.waxpby(2, w, -8, on_device(spread.own(y)), w);
    EXPECT_EQ(on_host(w), spread.own(sum));
    EXPECT_EQ(vectors.max_norm(w), largest);
  }
  EXPECT_TRUE(std::isinf(vectors.max_norm(on_device<double>({1, std::nan("")}))));
}

}  // namespace
}  // namespace polychrome::test
