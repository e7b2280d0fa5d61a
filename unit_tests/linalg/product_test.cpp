#include <cmath>
#include <complex>

#include <polychrome/linalg/ordered_matrix.hpp>
#include <polychrome/linalg/product.hpp>

#include "support/fixtures.hpp"

namespace polychrome::test {
namespace {

const double nan = std::nan("");

serial::Vector product_of(const Spread& spread, const serial::Vector& x, const serial::Vector& y,
                          double alpha, double beta) {
  const auto result = on_device(spread.own(y));
  Product<double>(spread.matrix).apply(on_device(spread.own(x)), result, alpha, beta);
  return on_host(result);
}

TEST(ProductAcrossRanks, MultipliesAsTheSerialLoopDoes) {
  for (const auto& [name, whole] : serial::samples()) {
    const Spread spread(whole);
    const auto x = serial::random_vector(whole.size(), 1);
    const auto y = serial::random_vector(whole.size(), 2);
    auto expected = serial::multiply(whole, x);
    EXPECT_TRUE(are_close(product_of(spread, x, serial::Vector(whole.size(), nan), 1, 0),
                          spread.own(expected), 1e-12))
        << name;
    for (std::size_t i = 0; i < y.size(); ++i) expected[i] = 3 * expected[i] - 2 * y[i];
    EXPECT_TRUE(are_close(product_of(spread, x, y, 3, -2), spread.own(expected), 1e-12)) << name;
  }
}

TEST(ProductAcrossRanks, ANanReachesOnlyTheRowsThatReferToIt) {
  for (const auto& whole : {serial::grid(37, 23), serial::with_hubs(851, 2)}) {
    const Spread spread(whole);
    auto x = serial::random_vector(whole.size(), 1);
    x.front() = x[370] = x.back() = nan;
    const auto actual = product_of(spread, x, x, 1, 0);
    const auto expected = spread.own(serial::multiply(whole, x));
    EXPECT_TRUE(std::equal(actual.begin(), actual.end(), expected.begin(),
                           [](double a, double b) { return std::isnan(a) == std::isnan(b); }));
  }
}

TEST(Product, WithNoEntriesScalesY) {
  for (const auto& [rows, columns] : {std::pair(1, 0), std::pair(0, 0), std::pair(3, 3)}) {
    const Matrix<double> matrix(Communicator(), on_device(std::vector<Offset>(rows + 1)),
                                Array<Index>(), {}, {}, {0, columns});
    const auto y = on_device(serial::Vector(rows, 2));
    Product<double>(matrix).apply(on_device(serial::Vector(columns, nan)), y, 5, 3);
    EXPECT_EQ(on_host(y), serial::Vector(rows, 6));
  }
}

TEST(Product, RefusesVectorsThatItCannotUse) {
  const Product<double> product(Spread(serial::clique(3)).matrix);
  const auto x = on_device<double>({1, 2, 3, 4});
  EXPECT_TRUE(refuses<Error>([&] { product.apply(x, part(x, 0, 3)); }, "4 and 3 elements"));
  EXPECT_TRUE(
      refuses<Error>([&] { product.apply(part(x, 1, 3), part(x, 0, 3)); }, "also an input"));
}

TEST(Product, ReordersALargeShuffledMesh) {
  const auto whole = serial::shuffled(serial::grid(512, tuning::least_reordered_rows / 512), 1);
  const Spread spread(whole);
  const auto x = serial::random_vector(whole.size(), 1);
  const auto expected = serial::multiply(whole, x);
  EXPECT_TRUE(are_close(product_of(spread, x, x, 1, 0), expected));
  const auto reordered = make_product_operator(spread.matrix);
  EXPECT_EQ(length(reordered->positions()), whole.size());
  const auto y = reordered->make_vector();
  reordered->apply(reordered->to_ordered(on_device(x)), y);
  EXPECT_TRUE(are_close(on_host(reordered->to_natural(y)), expected));
}

template <class Scalar>
class OperatorAcrossRanks : public testing::Test {};
using Scalars = testing::Types<float, double, Kokkos::complex<float>, Kokkos::complex<double>>;
TYPED_TEST_SUITE(OperatorAcrossRanks, Scalars, );

/// Each of `values` times `unit`.
template <class Scalar>
Array<Scalar> times(const serial::Vector& values, Wide<Scalar> unit) {
  std::vector<Scalar> turned;
  for (const double value : values) turned.push_back(scalar_cast<Scalar>(unit * value));
  return on_device(turned);
}

// With A and x turned in the complex plane, the real product gives the answer.
TYPED_TEST(OperatorAcrossRanks, FollowsNewValuesAndFusesTheDot) {
  using Scalar = TypeParam;
  const auto a_unit = from_parts<Wide<Scalar>>(0.6, 0.8);
  const auto x_unit = from_parts<Wide<Scalar>>(-0.8, 0.6);
  const double tolerance = 500 * std::numeric_limits<Real<Scalar>>::epsilon();
  for (const auto& whole : {serial::grid(37, 23), serial::with_hubs(1300, 2)}) {
    const Spread spread(whole);
    const auto values = on_host(spread.matrix.own().values);
    const Matrix<Scalar> first(spread.matrix.pattern(), times<Scalar>(values, 7));
    const auto x = serial::random_vector(whole.size(), 1);
    const auto product = serial::multiply(whole, x);
    const std::shared_ptr<LinearOperator<Scalar>> operators[] = {
        make_product_operator(first),
        std::make_shared<OrderedMatrix<Scalar>>(first, RowOrder::colour)};
    for (const auto& matrix : operators) {
      matrix->update_values(first.with_values(times<Scalar>(values, a_unit)));
      const auto ordered_x = matrix->to_ordered(times<Scalar>(spread.own(x), x_unit));
      const auto y = matrix->make_vector();
      const auto dot = on_device<Wide<Scalar>>({nan});
      matrix->apply_with_dot(ordered_x, y, ordered_x, dot);
      serial::Vector turned_back;
      for (const Scalar& value : on_host(matrix->to_natural(y))) {
        turned_back.push_back(real_part(scalar_cast<Wide<Scalar>>(value) / (a_unit * x_unit)));
      }
      EXPECT_TRUE(are_close(turned_back, spread.own(product), tolerance));
      const double share = real_part(on_host(dot)[0] / a_unit) / squared_magnitude(x_unit);
      EXPECT_TRUE(
          are_close({world().reduce(Reduction::sum, share)}, {serial::dot(x, product)}, tolerance));
    }
  }
}

}  // namespace
}  // namespace polychrome::test
